import { JouetError } from "../../base/errors.ts";
import { type Host, taped } from "../../base/host.ts";
import { readOnly, refuseOption } from "./read-only.ts";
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

const readLog = async (host: Host, { range, max, paths }: LogArgs): Promise<GitCommit[]> => {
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

export const log = async (args: LogArgs, host: Host): Promise<GitCommit[]> => {
  refuseOption("`range`", args.range);
  if (args.max < 0) throw new JouetError("usage", `\`max\` must be 0 or more, not ${args.max}`);
  return taped(host, ["git", "log"], () => readLog(host, args));
};

export const refs = async ({ pattern }: { pattern: string | undefined }, host: Host): Promise<GitRef[]> => {
  refuseOption("the pattern", pattern);
  return taped(host, ["git", "refs"], async () => {
    const args = ["for-each-ref", "--format=%(objectname) %(refname)", ...(pattern ? [pattern] : [])];
    const text = await git(readOnly(host), args);
    return [...text.matchAll(/(\w+) ([^\n]+)\n/g)].map(([, sha = "", name = ""]) => ({ name, sha }));
  });
};

export const lastTag = ({ pattern }: { pattern: string | undefined }, host: Host): Promise<string | undefined> =>
  taped(host, ["git", "last_tag"], async () => {
    // With `--always`, finding no tag gives the commit's SHA, so that a failure of git's is a real one.
    const args = ["describe", "--tags", "--abbrev=0", "--always", `--match=${pattern || "*"}`];
    const name = (await git(readOnly(host), args)).trimEnd();
    return /^[\da-f]{40}([\da-f]{24})?$/.test(name) ? undefined : name;
  });

export const rev = ({ name }: { name: string }, host: Host): Promise<string | undefined> =>
  taped(host, ["git", "rev", name], async () => {
    if (name.startsWith("-")) return undefined;
    const text = await tryGit(readOnly(host), ["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
    // For `^main`, git answers with a negated SHA.
    return text?.match(/^([\da-f]+)\n$/)?.[1];
  });
