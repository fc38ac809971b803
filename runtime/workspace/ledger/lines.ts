import { closeSync, fstatSync, mkdirSync, openSync, readdirSync, readSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";

const MOST_BYTES_READ = 8 * 1024 * 1024;
const NEWLINE = 10;

/** A regular file's size. A pipe or a device is not read, since that might never end. */
const sizeOf = (path: string): number | undefined => {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error(`${path} is not a file`);
  return stats?.size;
};

const readAt = (descriptor: number, position: number, length: number): Buffer => {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
};

/** One write in append mode, so that processes side by side need no lock. Gives the file's size before it. */
export const appendLine = (path: string, value: object): number => {
  if (sizeOf(path) === undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, "a+", 0o600);
  try {
    const { size } = fstatSync(descriptor);
    // A full disk leaves half a line, which must not take this one with it.
    const isTorn = size > 0 && readAt(descriptor, size - 1, 1)[0] !== NEWLINE;
    writeSync(descriptor, `${isTorn ? "\n" : ""}${JSON.stringify(value)}\n`);
    return size;
  } finally {
    closeSync(descriptor);
  }
};

const readEnd = (path: string): string => {
  const size = sizeOf(path);
  if (!size) return "";
  const descriptor = openSync(path, "r");
  try {
    const length = Math.min(size, MOST_BYTES_READ);
    return readAt(descriptor, size - length, length).toString();
  } finally {
    closeSync(descriptor);
  }
};

export const parseObject = (text: string): Record<string, unknown> | undefined => {
  try {
    const value: unknown = JSON.parse(text.trim());
    return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
};

/** The objects on a file's lines, newest first. Lines without the text `holding` are not even parsed. */
export function* readLines(path: string, holding = ""): Generator<Record<string, unknown>> {
  for (const line of readEnd(path).split("\n").reverse()) {
    const value = line !== "" && line.includes(holding) && parseObject(line);
    if (value) yield value;
  }
}

/** Removes the files with such a name that were last written before `time`. */
export const dropOlder = (directory: string, names: RegExp, time: number): void => {
  for (const name of readdirSync(directory).filter((name) => names.test(name))) {
    const path = join(directory, name);
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? time) < time) rmSync(path, { force: true });
  }
};
