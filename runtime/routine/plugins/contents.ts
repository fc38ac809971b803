import { JouetError } from "../../base/errors.ts";

/** A plugin's files, by their paths in it. */
export type PluginFiles = Map<string, Buffer>;

export interface PluginEntry {
  name: string;
  kind: "file" | "folder" | "symlink" | "submodule" | "special file";
  size: number;
  /** What its tree reads it by. */
  id: string;
}

/** Somewhere that holds a plugin: a folder, a commit, or a commit behind GitHub's API. */
export interface PluginTree {
  /** Names it in messages. */
  place: string;
  /** The root is `""`. */
  list(folder: string): Promise<PluginEntry[]> | PluginEntry[];
  read(ids: string[]): Promise<Buffer[]> | Buffer[];
}

export const MANIFEST = "jouet-plugin.toml";
const FOLDERS = ["formats", "routines", "rules"];
const MAX_ENTRIES = 1000;
const MAX_BYTES = 16 * 1024 * 1024;
/** A commit can hold names that no checkout would accept, and a copy is written under these. */
const UNSAFE_NAME = /^\.{0,2}$|[/\\:\p{Cc}]/u;

const isSkippedAtRoot = ({ name, kind }: PluginEntry): boolean =>
  name.startsWith(".") || (kind === "file" && name !== MANIFEST);

const entryProblem = ({ name, kind }: PluginEntry, isAtRoot: boolean): string | undefined => {
  if (UNSAFE_NAME.test(name)) return "has a name that is not safe on every system";
  if (kind !== "file" && kind !== "folder") return `is a ${kind}`;
  const isStray = isAtRoot && kind === "folder" && !FOLDERS.includes(name);
  return isStray ? `is a folder other than ${FOLDERS.join(", ")}` : undefined;
};

/** The files that make up the plugin, in the order in which they are hashed. Limits apply before any is read. */
export const collect = async (tree: PluginTree): Promise<PluginFiles> => {
  const refusal = (why: string): JouetError => new JouetError("failed", `${tree.place} is not a plugin: ${why}`);
  const ids = new Map<string, string>();
  let [count, bytes] = [0, 0];
  const visit = async (folder: string, entries: PluginEntry[]): Promise<void> => {
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const problem = entryProblem(entry, folder === "");
      if (problem) throw refusal(`${JSON.stringify(path)} ${problem}`);
      bytes += entry.kind === "file" ? entry.size : 0;
      if (++count > MAX_ENTRIES || bytes > MAX_BYTES) throw refusal("it holds more than 1,000 files or 16 MiB");
      if (entry.kind === "folder") await visit(path, await tree.list(path));
      else ids.set(path, entry.id);
    }
  };
  const root = (await tree.list("")).filter((entry) => !isSkippedAtRoot(entry));
  if (!root.some(({ name }) => name === MANIFEST)) throw refusal(`it has no ${MANIFEST}`);
  await visit("", root);
  if (ids.size === 1) throw refusal(`it has no file in any of ${FOLDERS.join(", ")}`);
  const contents = await tree.read([...ids.values()]);
  return new Map([...ids.keys()].map((path, at) => [path, contents[at] as Buffer]));
};
