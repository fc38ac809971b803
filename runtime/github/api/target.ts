import { JouetError } from "../../base/errors.ts";
import { sameName } from "../../base/text/words.ts";
import type { GitHubHost } from "./host.ts";

export interface PrNumber {
  kind: "number";
  repo: string;
  number: number;
}

export interface PrBranch {
  kind: "branch";
  repo: string;
  branch: string;
  /** Whose branch it must be: a stranger's fork may have one of the same name. */
  headOwners: string[];
}

/** A PR as someone named it. */
export type PrTarget = PrNumber | PrBranch;

const REPO = String.raw`[\w-][\w.-]*/(?!\.\.?(?:[/#]|$))[\w.-]+`;
const NUMBER = String.raw`0*([1-9]\d{0,8})`;
const BARE = new RegExp(`^#?${NUMBER}$`);
const REFERENCE = new RegExp(`^(?:([^/]+)/)?(${REPO})#${NUMBER}$`);
const ADDRESS = new RegExp(`^(?:https?://)?([^/]+\\.[^/]+)/(${REPO})/pull/${NUMBER}(?:[/?#].*)?$`, "i");

export const prRef = ({ repo, number }: { repo: string; number: number }): string => `${repo}#${number}`;

export const describeTarget = (target: PrTarget): string =>
  target.kind === "number" ? prRef(target) : `${target.repo}:${target.branch}`;

export const splitRepo = (repo: string): { owner: string; name: string } => {
  const [owner = "", name = ""] = repo.split("/");
  return { owner, name };
};

/** A branch or a file as part of a URL's path. */
export const encodePath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

export const checkRepo = (repo: string): string => {
  if (new RegExp(`^${REPO}$`).test(repo)) return repo;
  throw new JouetError("usage", `--repo takes OWNER/NAME, not \`${repo}\``);
};

/** The repository that `word` is in: the one `--repo`, else the current one. */
export const repoFor = async (host: GitHubHost, word: string, repos: string[]): Promise<string> => {
  if (repos.length > 1) {
    throw new JouetError("usage", `\`${word}\` is ambiguous with ${repos.length} --repo values`, {
      hint: "name it as OWNER/NAME#NUMBER",
    });
  }
  const repo = repos[0] ?? (await host.current.repo());
  if (repo) return checkRepo(repo);
  throw new JouetError("usage", `no --repo given and no GitHub remote here, so \`${word}\` names no repository`);
};

const isOnHost = (named: string, webHost: string): boolean =>
  /^(127\.0\.0\.1|localhost|\[::1\])(:|$)/.test(webHost) || sameName(named.replace(/^www\./i, ""), webHost);

/** The PR or issue that a word of a description in `repo` names, if it names one on this host. */
export const namedNumber = (word: string, repo: string, webHost: string): PrNumber | undefined => {
  const [, bare] = word.match(BARE) ?? [];
  if (bare) return { kind: "number", repo, number: Number(bare) };
  const [, named = webHost, other, number] =
    word.match(REFERENCE) ?? word.replace(/\/issues\/(?=\d+\b)/, "/pull/").match(ADDRESS) ?? [];
  return other && isOnHost(named, webHost) ? { kind: "number", repo: other, number: Number(number) } : undefined;
};

/** The same name and number on another host is another PR. */
export const checkWebHost = async (host: GitHubHost, word: string, named: string): Promise<void> => {
  const { webHost } = (await host.github()).connection.endpoints;
  if (isOnHost(named, webHost)) return;
  throw new JouetError("usage", `\`${word}\` is on ${named}, but the GitHub in use is ${webHost}`, {
    hint: `set GH_HOST=${named}`,
  });
};

const branchTarget = async (host: GitHubHost, word: string, repos: string[]): Promise<PrBranch> => {
  const repo = await repoFor(host, word, repos);
  const [, owner, branch] = word.match(/^([\w-]+):([^/].*)$/) ?? [];
  if (owner && branch) return { kind: "branch", repo, branch, headOwners: [owner] };
  // A checkout of another repository says nothing of where this one's branches are pushed.
  const isCurrent = repos.length === 0 || sameName(repo, (await host.current.repo()) ?? "");
  const pushedTo = isCurrent ? await host.current.headRepos(word) : [];
  const headOwners = (pushedTo.length > 0 ? pushedTo : [repo]).map((head) => splitRepo(head).owner);
  return { kind: "branch", repo, branch: word, headOwners };
};

export const parseTarget = async (host: GitHubHost, given: string, repos: string[]): Promise<PrTarget> => {
  const word = given.trim();
  if (word === "") throw new JouetError("usage", "an empty argument names no PR");
  const [, bare] = word.match(BARE) ?? [];
  if (bare) return { kind: "number", repo: await repoFor(host, word, repos), number: Number(bare) };
  const [, webHost, repo, number] = word.match(REFERENCE) ?? word.match(ADDRESS) ?? [];
  if (!repo) return branchTarget(host, word, repos);
  if (webHost) await checkWebHost(host, word, webHost);
  return { kind: "number", repo, number: Number(number) };
};

export const whyNoPr = ({ event, workTree }: GitHubHost): string => {
  if (event) return `the ${event.name} event is about no PR`;
  return workTree ? "not on a branch" : "this run is about no PR";
};

export const currentTarget = async (host: GitHubHost, repos: string[]): Promise<PrTarget> => {
  const current = await host.current.pr();
  if (!current) {
    throw new JouetError("usage", `${whyNoPr(host)}: name a PR by number, URL or branch`);
  }
  if (current.kind === "branch") return branchTarget(host, current.branch, repos);
  // The number belongs to the current repository, whatever `--repo` says.
  const repo = await repoFor(host, `#${current.number}`, []);
  if (repos.every((other) => sameName(other, repo))) return { kind: "number", repo, number: current.number };
  throw new JouetError("usage", `the current PR is ${repo}#${current.number}, which is not in --repo: name a PR`);
};

/** The PR that a command's `[PR]` and `--repo` mean. */
export const targetOf = (
  host: GitHubHost,
  { pr, repo }: { pr: string | undefined; repo: string | undefined },
): Promise<PrTarget> => {
  const repos = repo === undefined ? [] : [checkRepo(repo)];
  return pr === undefined ? currentTarget(host, repos) : parseTarget(host, pr, repos);
};

/** The word that names the PR which a routine passed. */
export const prWord = (pr: unknown): string | undefined => {
  if (pr === undefined || pr === null) return undefined;
  if (typeof pr === "string" || typeof pr === "number") return String(pr);
  const { repo, number } = pr as { repo?: unknown; number?: unknown };
  if (typeof repo === "string" && typeof number === "number") return prRef({ repo: checkRepo(repo), number });
  throw new JouetError(
    "usage",
    "a PR is a table with `repo` and `number`, a number, OWNER/NAME#NUMBER, a URL or a branch",
  );
};
