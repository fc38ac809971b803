import type { Host } from "../../base/host.ts";
import { readOnly } from "./read-only.ts";
import { git, tryGit } from "./run-git.ts";

interface LogArgs {
  range: string | undefined;
  max: number;
  paths: string[];
}

/** @luau */
interface GitCommit {
  sha: string;
  author: string;
  date: string;
  subject: string;
}

/** @luau */
interface GitRef {
  name: string;
  sha: string;
}

/** git reads the count as a C `int`. */
const MOST_COMMITS = 2 ** 31 - 1;
const LOG = ["log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%an%n%aI%n%s"];

/** The declaration's `validate` has refused a `range` that git would read as an option. */
export const log = async ({ range, max, paths }: LogArgs, host: Host): Promise<GitCommit[]> => {
  // Before the first commit there is no HEAD, and the history is simply empty.
  const revisions = range === undefined ? ["--ignore-missing", "HEAD"] : [range];
  const count = `--max-count=${Math.min(max, MOST_COMMITS)}`;
  const text = await git(readOnly(host), [...LOG, count, ...revisions, "--", ...paths]);
  return text
    .split("\0")
    .filter(Boolean)
    .map((record) => {
      const [sha = "", author = "", date = "", subject = ""] = record.split("\n");
      return { sha, author, date, subject };
    });
};

/** The declaration's `validate` has refused a `pattern` that git would read as an option. */
export const refs = async ({ pattern }: { pattern: string | undefined }, host: Host): Promise<GitRef[]> => {
  const args = ["for-each-ref", "--format=%(objectname) %(refname)", ...(pattern ? [pattern] : [])];
  const text = await git(readOnly(host), args);
  return [...text.matchAll(/(\w+) ([^\n]+)\n/g)].map(([, sha = "", name = ""]) => ({ name, sha }));
};

export const lastTag = async (
  { pattern }: { pattern: string | undefined },
  host: Host,
): Promise<string | undefined> => {
  // With `--always`, finding no tag gives the commit's SHA, so that a failure of git's is a real one.
  const args = ["describe", "--tags", "--abbrev=0", "--always", `--match=${pattern || "*"}`];
  const name = (await git(readOnly(host), args)).trimEnd();
  return /^[\da-f]{40}([\da-f]{24})?$/.test(name) ? undefined : name;
};

export const rev = async ({ name }: { name: string }, host: Host): Promise<string | undefined> => {
  if (name.startsWith("-")) return undefined;
  const text = await tryGit(readOnly(host), ["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
  // For `^main`, git answers with a negated SHA.
  return text?.match(/^([\da-f]+)\n$/)?.[1];
};
