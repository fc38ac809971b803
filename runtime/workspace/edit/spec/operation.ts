import { JouetError } from "../../../base/errors.ts";

export type Count = number | "all";

/** Old and new text. With `wholeLines`, each line of both ends in a newline. */
export interface Replacement {
  kind: "replace";
  path: string;
  old: string;
  new: string;
  count: Count;
  wholeLines: boolean;
}

/** A patch's hunk. Each line of `old` and `new` ends in a newline. */
export interface Hunk {
  anchors: string[];
  old: string;
  new: string;
  atEnd: boolean;
}

/** What a spec asks for, whatever its format. */
export type Operation =
  | Replacement
  | { kind: "create"; path: string; text: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; hunks: Hunk[]; moveTo?: string | undefined };

/** `index` counts the spec's lines from 0. */
export const specError = (index: number, message: string, hint?: string): JouetError =>
  new JouetError("usage", `spec line ${index + 1}: ${message}`, { hint });

export const isBlank = (line: string): boolean => line.trim() === "";

/** The places of the first and the last line that are not blank. */
export const outerLines = (lines: string[]): [first: number, last: number] => [
  lines.findIndex((line) => !isBlank(line)),
  lines.findLastIndex((line) => !isBlank(line)),
];

export const joinLines = (lines: string[]): string => (lines.length > 0 ? `${lines.join("\n")}\n` : "");
