import { createHash } from "node:crypto";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { JouetError } from "../base/errors.ts";
import { MAX_FILE_BYTES, readRegularFile } from "../base/fs/regular-file.ts";
import { entriesOf } from "./file-names.ts";

export type TrustState = "trusted" | "changed" | "untrusted";

export interface HashedFolder {
  /** The real path of `.jouet`. */
  directory: string;
  /** Every file that the digest covers, by its path under `.jouet`. */
  files: Map<string, Buffer>;
  digest: string;
  state: TrustState;
}

/** The digests that were trusted, oldest first, by the real path of each `.jouet`. */
type TrustStore = Record<string, string[]>;

const COVERED = ["rules", "routines", "formats", "plugins.toml", "test.toml", "project.toml", "map.md"];
const KEPT_DIGESTS = 32;
const MAX_ENTRIES = 10_000;
const MAX_DEPTH = 16;

const readCovered = (directory: string): Map<string, Buffer> => {
  const files = new Map<string, Buffer>();
  let [entries, bytes] = [0, 0];
  const visit = (name: string, depth: number): void => {
    const path = join(directory, name);
    if (++entries > MAX_ENTRIES || depth > MAX_DEPTH || bytes > MAX_FILE_BYTES) {
      throw new JouetError("precondition", `${directory} holds more than 10,000 files, 64 MiB or 16 levels of folders`);
    }
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const entry of entriesOf(path).sort()) visit(`${name}/${entry}`, depth + 1);
    const content = stats?.isFile() ? readRegularFile(path) : undefined;
    if (content) files.set(name, content);
    bytes += content?.length ?? 0;
  };
  for (const name of COVERED) visit(name, 1);
  return files;
};

export const digestOf = (files: Map<string, Buffer>): string => {
  const hash = createHash("sha256");
  const length = Buffer.alloc(8);
  for (const part of [...files].flatMap(([name, content]) => [Buffer.from(name), content])) {
    length.writeBigUInt64LE(BigInt(part.length));
    hash.update(length).update(part);
  }
  return hash.digest("hex");
};

/** A store that cannot be read trusts nothing. */
export const readStore = (stateDirectory: string | undefined): TrustStore => {
  try {
    const stored: Record<string, unknown> = stateDirectory
      ? JSON.parse(readFileSync(join(stateDirectory, "trusted.json"), "utf8"))
      : {};
    return Object.fromEntries(Object.entries(stored).map(([path, digests]) => [path, [digests].flat().map(String)]));
  } catch {
    return {};
  }
};

const writeStore = async (stateDirectory: string | undefined, store: TrustStore): Promise<void> => {
  if (!stateDirectory)
    throw new JouetError("precondition", "trust needs a place to be kept: set HOME or XDG_STATE_HOME");
  const { writePrivateFile } = await import("../base/fs/private-file.ts");
  await writePrivateFile(join(stateDirectory, "trusted.json"), `${JSON.stringify(store, null, 2)}\n`);
};

export const readWithTrust = (path: string, stateDirectory: string | undefined): HashedFolder => {
  const directory = realpathSync(path);
  const files = readCovered(directory);
  const digest = digestOf(files);
  const digests = readStore(stateDirectory)[directory];
  const known = digests ? "changed" : "untrusted";
  return { directory, files, digest, state: digests?.includes(digest) ? "trusted" : known };
};

export const trust = ({ directory, digest }: HashedFolder, stateDirectory: string | undefined): Promise<void> => {
  const store = readStore(stateDirectory);
  const earlier = (store[directory] ?? []).filter((other) => other !== digest);
  return writeStore(stateDirectory, { ...store, [directory]: [...earlier, digest].slice(-KEPT_DIGESTS) });
};

export const untrust = async (directory: string, stateDirectory: string | undefined): Promise<void> => {
  const { [directory]: digests, ...others } = readStore(stateDirectory);
  if (digests) await writeStore(stateDirectory, others);
};
