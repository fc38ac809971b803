import { getLocation, InvalidKdlError, type Node, type Primitive, parse } from "@bgotink/kdl";
import { SpecError } from "../errors.ts";

/** A KDL node. Its properties are among its `settings`, since usage reads `key=value` like a child `key value`. */
export interface Setting {
  name: string;
  line: number;
  values: Primitive[];
  settings: Setting[];
}

const MAX_LENGTH = 64 * 1024;
const MAX_DEPTH = 16;

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** Refuses a spec that could overflow the parser's stack. Braces in strings count too; no real spec comes near. */
const checkSize = (text: string): void => {
  if (text.length > MAX_LENGTH) throw new SpecError(1, `the usage spec is longer than ${MAX_LENGTH} characters`);
  let depth = 0;
  for (const { 0: brace, index } of text.matchAll(/[{}]/g)) {
    depth = brace === "{" ? depth + 1 : Math.max(0, depth - 1);
    if (depth > MAX_DEPTH) throw new SpecError(lineAt(text, index), `braces nest more than ${MAX_DEPTH} deep`);
  }
};

const syntaxError = (text: string, error: unknown): SpecError => {
  if (!(error instanceof InvalidKdlError)) return new SpecError(1, "the usage spec is not valid KDL");
  const [first = error] = error.flat();
  const line = lineAt(text.trimEnd(), first.start?.offset ?? text.length);
  const word = /^Invalid keyword "(true|false|null)"/.exec(first.message)?.[1];
  if (word) return new SpecError(line, `write #${word}, not ${word}`);
  const reason = first.message.replace(/ at \d+:\d+$/, "").slice(0, 200);
  return new SpecError(line, `not valid KDL: ${reason.charAt(0).toLowerCase()}${reason.slice(1)}`);
};

const settingOf = (node: Node): Setting => {
  const line = getLocation(node.name)?.start.line ?? 1;
  const properties = node.getPropertyEntries().map((entry) => ({
    name: entry.getName() ?? "",
    line: getLocation(entry)?.start.line ?? line,
    values: [entry.getValue()],
    settings: [],
  }));
  const children = node.children?.nodes.map(settingOf) ?? [];
  return { name: node.getName(), line, values: node.getArguments(), settings: [...properties, ...children] };
};

export const readDocument = (text: string): Setting[] => {
  checkSize(text);
  try {
    return parse(text, { storeLocations: true }).nodes.map(settingOf);
  } catch (error) {
    throw syntaxError(text, error);
  }
};
