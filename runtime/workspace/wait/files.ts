import { constants, type Stats } from "node:fs";
import { type FileHandle, lstat, open } from "node:fs/promises";
import { resolve } from "node:path";
import { JouetError, messageOf } from "../../base/errors.ts";
import { realPathInside } from "../../base/fs/paths.ts";
import { isMissing } from "../../base/fs/regular-file.ts";
import type { Host, Outcome } from "../../base/host.ts";
import { workTreeOf } from "../../base/host.ts";
import { plural } from "../../base/text/words.ts";
import { LineScanner, type Matcher } from "./lines.ts";
import type { WaitResult } from "./watch.ts";
import { type LocalArgs, type Observation, watch } from "./watch.ts";

const matcherOf = async (pattern: string, flag: string): Promise<Matcher> =>
  (await import("../../base/text/pattern.ts")).compilePattern(pattern, flag);

/** Looks at a path. It is checked at every look, as a link that leads outside can be made at any time. */
const lookAt = (
  host: Host,
  given: string,
  look: (path: string) => Promise<Observation>,
  missing: () => Promise<Observation>,
): (() => Promise<Observation>) => {
  const { root, cwd, isOpen } = workTreeOf(host);
  const path = resolve(cwd, given);
  return async () => {
    if (!isOpen) realPathInside(root, path, given, "read");
    try {
      return await look(path);
    } catch (error) {
      if (error instanceof JouetError) throw error;
      return isMissing(error) ? missing() : { state: `unreadable: ${messageOf(error)}` };
    }
  };
};

/** Opens a file without blocking, since opening a pipe would wait for a writer. */
const openFile = async (path: string): Promise<{ file: FileHandle; stats: Stats }> => {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const stats = await file.stat();
  if (stats.isFile()) return { file, stats };
  await file.close();
  throw new Error("it is not a file");
};

const matched = (line: string): Observation => ({ state: "matched", isMet: true, line });

/** `jouet wait file`. */
export const waitFile = async (
  args: LocalArgs & { path: string; contains: string | undefined; gone: boolean },
  host: Host,
): Promise<Outcome<WaitResult>> => {
  const matches = args.contains === undefined ? undefined : await matcherOf(args.contains, "--contains");
  let searched = "";
  const look = async (path: string): Promise<Observation> => {
    await lstat(path);
    if (!matches) return { state: "exists", isMet: !args.gone };
    const { file, stats } = await openFile(path);
    try {
      const version = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
      const line =
        version === searched ? undefined : await new LineScanner().find(file, stats.size, matches, host.signal);
      // Some file systems count time in whole seconds, and a second write within one would look like none.
      searched = host.clock.now() - stats.ctimeMs > 2000 ? version : "";
      return line === undefined ? { state: "exists, no match" } : matched(line);
    } finally {
      await file.close();
    }
  };
  const missing = async (): Promise<Observation> => ({ state: "missing", isMet: args.gone });
  return watch(host, args, { subject: "file", target: args.path, look: lookAt(host, args.path, look, missing) });
};

/** `jouet wait log`. The file is kept open, so that lines written just before a rotation are not missed. */
export const waitLog = async (
  args: LocalArgs & { path: string; match: string; from_start: boolean },
  host: Host,
): Promise<Outcome<WaitResult>> => {
  const matches = await matcherOf(args.match, "--match");
  let followed: { file: FileHandle; ino: number; scanner: LineScanner } | undefined;
  let skipsOld = !args.from_start;
  let rotations = 0;

  const drain = async (): Promise<string | undefined> =>
    followed?.scanner.find(followed.file, (await followed.file.stat()).size, matches, host.signal);
  const orElse = (line: string | undefined, state: string): Observation =>
    line === undefined ? { state } : matched(line);
  const look = async (path: string): Promise<Observation> => {
    const isIntact = await followed?.scanner.isIntact(followed.file);
    const earlier = isIntact ? await drain() : undefined;
    if (earlier !== undefined) return matched(earlier);
    const { file, stats } = await openFile(path);
    if (isIntact && followed?.ino === stats.ino) await file.close();
    else {
      if (followed) rotations++;
      await followed?.file.close();
      followed = { file, ino: stats.ino, scanner: new LineScanner() };
      if (skipsOld) await followed.scanner.skipTo(file, stats.size);
    }
    skipsOld = false;
    return orElse(
      await drain(),
      rotations > 0 ? `following, reopened after ${plural(rotations, "rotation")}` : "following",
    );
  };
  const missing = async (): Promise<Observation> => {
    skipsOld = false;
    return { state: "missing" };
  };
  try {
    return await watch(host, args, {
      subject: "log",
      isTiedToProcess: true,
      target: args.path,
      look: lookAt(host, args.path, look, missing),
    });
  } finally {
    await followed?.file.close();
  }
};
