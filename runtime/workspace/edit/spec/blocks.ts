import { shorten } from "../../../base/text/words.ts";
import { type Count, joinLines, type Operation, specError } from "./operation.ts";

const HEADER = /^===(?!=)(.*)/s;
const OPENER = /^(<{7,}) ?SEARCH(?: (.*))?$/s;

const countOf = (option: string, at: number): Count => {
  const value = /^count=(all|[1-9]\d{0,14})$/.exec(option.trim())?.[1];
  if (!value) throw specError(at, `expected count=N, with N above 0, or count=all, not \`${shorten(option, 40)}\``);
  return value === "all" ? value : Number(value);
};

/** Where the block that opens at `start` divides and closes. */
const findFences = (lines: string[], start: number, width: number): { divider: number; closer: number } => {
  const [opening, dividing, closing] = [
    `${"<".repeat(width)} SEARCH`,
    "=".repeat(width),
    `${">".repeat(width)} REPLACE`,
  ];
  const widen = "if that line is content, make this block's three fences longer";
  let divider: number | undefined;
  for (let at = start + 1; at < lines.length; at++) {
    const line = lines[at]?.trimEnd() ?? "";
    if (line.startsWith(opening)) throw specError(at, `the block of line ${start + 1} is still open`, widen);
    if (line === dividing) {
      if (divider !== undefined) throw specError(at, `the block of line ${start + 1} has a second divider`, widen);
      divider = at;
    } else if (line === closing) {
      if (divider !== undefined) return { divider, closer: at };
      throw specError(at, `the block of line ${start + 1} has no \`${dividing}\` line`);
    }
  }
  throw specError(start, `this block is cut short: \`${divider === undefined ? dividing : closing}\` is missing`);
};

const readBlock = (lines: string[], start: number, path: string): { operation: Operation; closer: number } => {
  const line = lines[start]?.trim() ?? "";
  const [, fence, option] = OPENER.exec(line) ?? [];
  if (!fence) throw specError(start, `expected \`<<<<<<< SEARCH\` or \`=== PATH\`, not \`${shorten(line, 40)}\``);
  const count = option === undefined ? 1 : countOf(option, start);
  const { divider, closer } = findFences(lines, start, fence.length);
  const old = joinLines(lines.slice(start + 1, divider));
  const text = joinLines(lines.slice(divider + 1, closer));
  if (old) return { operation: { kind: "replace", path, old, new: text, count, wholeLines: true }, closer };
  if (option !== undefined) throw specError(start, "a block with no old lines creates the file, and takes no count");
  return { operation: { kind: "create", path, text }, closer };
};

export const parseBlocks = (lines: string[]): Operation[] => {
  const operations: Operation[] = [];
  let file: { path: string; at: number; hasBlock: boolean } | undefined;
  const endFile = (): void => {
    if (file && !file.hasBlock) throw specError(file.at, "no block follows this file's name");
  };
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]?.trim();
    if (!line) continue;
    const path = HEADER.exec(line)?.[1]?.trim();
    if (path) {
      endFile();
      file = { path, at, hasBlock: false };
    } else {
      if (!file) throw specError(at, "expected `=== PATH` before the first block");
      const { operation, closer } = readBlock(lines, at, file.path);
      operations.push(operation);
      file.hasBlock = true;
      at = closer;
    }
  }
  endFile();
  return operations;
};
