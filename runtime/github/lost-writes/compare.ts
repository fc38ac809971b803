import { isObject } from "../../base/collections.ts";

const normalized = (text: unknown): string =>
  String(text ?? "")
    .replaceAll("\r\n", "\n")
    .trim();

/** GitHub may trim a text, change its line ends, or show an empty one as null. */
export const sameText = (a: unknown, b: unknown): boolean => normalized(a) === normalized(b);

/** Whether `shown` has the request's value for each of these fields that the request sets. */
export const showsFields = (shown: unknown, fields: unknown, names: string[]): boolean =>
  !isObject(fields) ||
  names.every((name) => fields[name] === undefined || (isObject(shown) && sameText(shown[name], fields[name])));

/** The names in a request's list, in lower case. A label may be given as `{ name }`, and an empty Luau table as `{}`. */
export const namesIn = (list: unknown): string[] =>
  (Array.isArray(list) ? list : typeof list === "string" ? [list] : []).map((item) =>
    String(isObject(item) ? item.name : item).toLowerCase(),
  );
