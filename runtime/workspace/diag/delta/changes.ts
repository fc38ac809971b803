import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import { workTreeOf } from "../../../base/host.ts";
import { compareFiles, readOnly } from "../../git/read-only.ts";
import { type GitHost, git, splitNames, tryGit } from "../../git/run-git.ts";
import { repositoryRoot } from "../../git/work-tree.ts";

/** How the work tree differs from a commit. */
export interface Changes {
  /** Each file that differs, with its path in the commit; undefined for one that the commit lacks. */
  origins: Map<string, string | undefined>;
  deleted: string[];
}

/** Every path that differs, with the old paths of moved files. */
export const pathsOf = ({ origins, deleted }: Changes): string[] => [
  ...[...origins].flatMap(([file, origin]) => [file, origin ?? file]),
  ...deleted,
];

const commitOf = async (host: GitHost, name: string): Promise<string | undefined> =>
  (await tryGit(readOnly(host), ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]))?.trim();

/** Undefined before the first commit, and outside a repository. */
export const headOf = async (host: GitHost): Promise<string | undefined> =>
  repositoryRoot(workTreeOf(host)) && commitOf(host, "HEAD");

export const mergeBaseWith = async (host: GitHost, ref: string): Promise<string> => {
  const hint = "in a workflow, check out with `fetch-depth: 0`, and name a branch as origin/NAME";
  const commit = await commitOf(host, ref);
  if (!commit) throw new JouetError("not_found", `--base: there is no commit \`${ref}\``, { hint });
  const base = await tryGit(readOnly(host), ["merge-base", "HEAD", commit]);
  if (!base) throw new JouetError("precondition", `--base: HEAD and \`${ref}\` have no commit in common`, { hint });
  return base.trim();
};

const diffAgainst = async (host: GitHost, commit: string): Promise<Changes> => {
  const changes: Changes = { origins: new Map(), deleted: [] };
  const text = await compareFiles(host, "diff", ["--name-status", "-z", "-M", "--relative", commit, "--"]);
  const fields = splitNames(text).values();
  for (const status of fields) {
    const path: string = fields.next().value ?? "";
    if (status.startsWith("R")) changes.origins.set(fields.next().value ?? "", path);
    else if (status === "D") changes.deleted.push(path);
    else changes.origins.set(path, status === "A" ? undefined : path);
  }
  return changes;
};

/** git finds a move only among the files in its index, so the untracked ones are added to a copy of that. */
const diffWithUntracked = async (host: GitHost, commit: string): Promise<Changes> => {
  const index = resolve(workTreeOf(host).root, (await git(host, ["rev-parse", "--git-path", "index"])).slice(0, -1));
  const folder = mkdtempSync(join(tmpdir(), "jouet-index-"));
  try {
    const withCopy = { ...host, env: { ...host.env, GIT_INDEX_FILE: join(folder, "index") } };
    // The copy keeps its timestamp, which git uses to decide whether an index entry is up to date.
    if (existsSync(index)) cpSync(index, withCopy.env.GIT_INDEX_FILE, { preserveTimestamps: true });
    // A nested repository with no commit is an error to git, and the other files are added all the same.
    await tryGit(readOnly(withCopy), ["add", "--intent-to-add", "--ignore-errors", "."]);
    return await diffAgainst(withCopy, commit);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};

export const changesSince = async (host: GitHost, commit: string): Promise<Changes> => {
  const [tracked, others] = await Promise.all([
    diffAgainst(host, commit),
    git(host, ["ls-files", "-z", "--others", "--exclude-standard"]).then(splitNames),
  ]);
  const changes = tracked.deleted.length > 0 && others.length > 0 ? await diffWithUntracked(host, commit) : tracked;
  for (const file of others) if (!changes.origins.has(file)) changes.origins.set(file, undefined);
  return changes;
};

/** The files of the commit, from the work tree's root. A submodule is listed with a slash at its end. */
export const filesOf = async (host: GitHost, commit: string): Promise<Set<string>> => {
  const records = splitNames(await git(readOnly(host), ["ls-tree", "-r", "-z", commit]));
  return new Set(
    records.map((record) => record.slice(record.indexOf("\t") + 1) + (record.startsWith("160000") ? "/" : "")),
  );
};
