import { execa } from "execa";
import type { PullRequest } from "../fixtures/github/index.ts";
import type { User } from "../scripts/demo/user.ts";
import { type Side, shell } from "./timing.ts";

const STATE = "state,isDraft,mergeable,mergeStateStatus,reviewDecision";

export const hasGh = async (): Promise<boolean> =>
  !(await execa("bash", ["-c", "command -v gh"], { reject: false })).failed;

const onPr = (verb: string, { number, repo }: PullRequest, ...words: string[]): string =>
  shell("gh", "pr", verb, number, "--repo", repo.fullName, ...words);

/** gh has no command for review threads. */
const threads = ({ number, repo }: PullRequest): string =>
  shell(
    ...["gh", "api", "graphql", "-f"],
    `query={repository(owner:"${repo.owner}",name:"${repo.name}"){pullRequest(number:${number}){reviewThreads(first:100){nodes{isResolved}}}}}`,
  );

/** gh reaches the simulator by taking it for its proxy. */
const side = ({ url }: User, name: string, commands: string[]): Side => ({
  name,
  script: commands.join(" && "),
  env: {
    GH_HOST: "github.localhost",
    HTTP_PROXY: url,
    GH_TOKEN: "simulated-token",
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
  },
  shows: ['"mergeStateStatus":"CLEAN"', "test 10", '"isResolved":true'],
});

/** Each PR's state, checks and threads, a command for each. */
export const ghByCommand = (user: User, prs: PullRequest[]): Side =>
  side(
    user,
    "`gh pr view`, `gh pr checks`, threads",
    prs.flatMap((pr) => [onPr("view", pr, "--json", STATE), onPr("checks", pr), threads(pr)]),
  );

/** The same facts, with the checks taken from `gh pr view`. */
export const ghInFewestCalls = (user: User, prs: PullRequest[]): Side =>
  side(
    user,
    "`gh pr view` with checks, threads",
    prs.flatMap((pr) => [onPr("view", pr, "--json", `${STATE},statusCheckRollup`), threads(pr)]),
  );
