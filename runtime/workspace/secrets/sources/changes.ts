import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import type { Host } from "../../../base/host.ts";
import { PLAIN } from "../../git/diff.ts";
import { readOnly } from "../../git/read-only.ts";
import { git, tryGit } from "../../git/run-git.ts";
import { repositoryRoot } from "../../git/work-tree.ts";
import type { FileLocation } from "../rules/allowlist.ts";
import type { FileAccess } from "../rules/file-access.ts";
import type { Scanner } from "../scanner/scanner.ts";
import { addedToBlob } from "./blobs.ts";
import { type Blobs, PatchReader } from "./patch.ts";

/** `--text`, or a line in `.gitattributes` could hide a file. */
const PATCH = [
  ...PLAIN,
  "--unified=0",
  "--text",
  "--full-index",
  "--find-renames",
  "--relative",
  "--ignore-submodules",
];

/** Without `--full-history`, a path would make git pass over a merged branch that undid its own change. */
const LOG = [
  "--cc",
  "--root",
  "--full-history",
  "--no-follow",
  "--no-show-signature",
  "--encoding=UTF-8",
  "--format=commit %H",
];

const commitOf = async (host: Host, ref: string): Promise<string> => {
  const words = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
  const commit = (await tryGit(readOnly(host), words))?.trim();
  if (commit && /^\w+$/.test(commit)) return commit;
  throw new JouetError("not_found", `there is no commit \`${ref}\``, { hint: "a shallow clone may have to fetch it" });
};

const rangeOf = async (host: Host, given: string): Promise<string> => {
  const [, from = given, to] = given.match(/^(.*?)\.{2,3}(.*)$/s) ?? [];
  return (await Promise.all([from, to].map((ref) => commitOf(host, ref || "HEAD")))).join("..");
};

const filterOf = (access: FileAccess, given: string): string => {
  const path = access.displayPath(resolve(access.cwd, given));
  if (isAbsolute(path)) throw new JouetError("precondition", `${given} is outside the work tree`);
  return path;
};

/** Scans the lines that the index adds, or with a range those that each of its commits adds, and counts the commits. */
export const scanChanges = async (
  host: Host,
  access: FileAccess,
  scanner: Scanner,
  { paths, diff }: { paths: string[]; diff: string | undefined },
): Promise<number> => {
  if (!repositoryRoot(access)) throw new JouetError("precondition", `${access.root} is in no git repository`);
  const filters = paths.map((path) => filterOf(access, path));
  const command = diff === undefined ? ["diff", "--cached"] : ["log", ...LOG, await rangeOf(host, diff)];
  let unknown = filters.filter((path) => !existsSync(join(access.root, path)));
  const toRead: [FileLocation, Blobs][] = [];
  const reader = new PatchReader((place, added) => {
    unknown = unknown.filter((path) => !`${place.path}/`.startsWith(`${path}/`));
    if (added.kind === "blobs") toRead.push([place, added]);
    else scanner.scan(place, () => added);
  });
  const words = [...command, ...PATCH, "--", ...filters.map((path) => `:(literal)${path}`)];
  await git(readOnly(host), words, (chunk) => reader.write(chunk));
  reader.endFile();
  for (const [place, blobs] of toRead) {
    const content = await addedToBlob(host, blobs);
    scanner.scan(place, () => content);
  }
  if (unknown[0]) throw new JouetError("not_found", `${unknown[0]} does not exist`);
  return reader.commits;
};
