/** How `parseExactly` gives a whole number that a double would round. */
export const isLongInteger = (value: unknown): value is string =>
  typeof value === "string" && /^-?\d{16,}$/.test(value);

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, except that a 64-bit ID becomes text, and not some other ID. */
export const parseExactly = (json: string): unknown => {
  const value: unknown = JSON.parse(json);
  if (!/\d{16}/.test(json)) return value;
  const quoted = (token: string): string =>
    isLongInteger(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  return JSON.parse(json.replace(STRING_OR_NUMBER, quoted));
};
