import { parseDocument, stringify, visit } from "yaml";

/** Aliases are limited because the library searches the whole document for each one. */
const MAX_ALIASES = 1000;

export const parseYaml = (text: string): unknown => {
  // The check for repeated keys takes quadratic time; the last one wins, as in JSON.
  const document = parseDocument(text, { logLevel: "error", uniqueKeys: false, merge: true, resolveKnownTags: false });
  const [error] = document.errors;
  if (error) throw error.code === "MULTIPLE_DOCS" ? new Error("it holds more than one document") : error;
  let aliases = 0;
  visit(document, { Alias: () => void aliases++ });
  if (aliases > MAX_ALIASES) throw new Error(`it has more aliases than the limit of ${MAX_ALIASES}`);
  return document.toJS();
};

export const yamlText = (value: unknown): string => stringify(value, { lineWidth: 0 });
