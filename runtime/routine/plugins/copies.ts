import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { JouetError, messageOf } from "../../base/errors.ts";
import type { PluginFiles } from "./contents.ts";
import { readFolder } from "./folder.ts";
import type { GitFetchHost } from "./git.ts";
import { type Pin, sourceOf } from "./pins.ts";
import type { CheckedPlugin } from "./source.ts";
import { verify, withheld } from "./verify.ts";

const SYNC = "`jouet plugin sync` fetches the pinned files";

export const copyPath = (stateDirectory: string | undefined, { digest }: Pin): string => {
  if (stateDirectory) return join(stateDirectory, "plugins", digest);
  throw new JouetError("precondition", "plugins need a place to be kept: set HOME or XDG_STATE_HOME");
};

/** Checks this machine's copy of a plugin against its pin. It never fetches. */
export const readCopy = async (stateDirectory: string | undefined, name: string, pin: Pin): Promise<CheckedPlugin> => {
  const path = stateDirectory && copyPath(stateDirectory, pin);
  if (!path || !existsSync(path)) return withheld(name, "missing", "it has not been fetched to this machine", SYNC);
  return readFolder(path).then(
    (files) => verify(name, pin, files, path, SYNC),
    (error) => withheld(name, "mismatch", messageOf(error), SYNC),
  );
};

/** The copy appears whole or not at all. */
export const saveCopy = (path: string, files: PluginFiles): void => {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const staged = mkdtempSync(`${path}-`);
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(staged, name)), { recursive: true });
      writeFileSync(join(staged, name), content);
    }
    rmSync(path, { recursive: true, force: true });
    renameSync(staged, path);
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
};

/** Fetches a copy that is missing or altered, and says whether it had to. */
export const syncCopy = async (
  fetcher: GitFetchHost,
  stateDirectory: string | undefined,
  name: string,
  pin: Pin,
): Promise<boolean> => {
  let checked = await readCopy(stateDirectory, name, pin);
  const isStale = checked.state === "missing" || checked.state === "mismatch";
  if (isStale) {
    const files =
      "git" in pin
        ? (await (await import("./git.ts")).readCommit(fetcher, pin)).files
        : await readFolder(join(pin.path, pin.dir ?? ""));
    checked = verify(name, pin, files, sourceOf(pin), "if the change is wanted, read it and add the plugin again");
  }
  if ("problem" in checked) throw checked.problem;
  if (isStale) saveCopy(copyPath(stateDirectory, pin), checked.files);
  return isStale;
};
