import { fstatSync, readSync } from "node:fs";
import { stripControls } from "../text/words.ts";

const WINDOW = 256 * 1024;

/** A progress bar redraws its line after a carriage return, and only the last drawing is of use. */
const asLastDrawn = (line: string): string => stripControls(line.split("\r").findLast(Boolean) ?? "");

/** The last `count` lines of an open file, as plain text. At most its last 256 KiB are read. */
export const readTail = (descriptor: number, count: number): string[] => {
  const { size } = fstatSync(descriptor);
  const bytes = Buffer.alloc(Math.min(size, WINDOW));
  const read = readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  const lines = bytes.toString("utf8", 0, read).split("\n");
  if (lines.at(-1) === "") lines.pop();
  const startsMidLine = size > WINDOW && lines.length > 1;
  return lines
    .slice(startsMidLine ? 1 : 0)
    .slice(-count)
    .map(asLastDrawn);
};
