import type { Outcome } from "../base/host.ts";
import type { Verdict } from "../github/pr/judge.ts";
import type { Selected } from "../github/pr/select.ts";
import type { PrView } from "../github/pr/view.ts";
import { declareCommand, declareFunction, type Params, type Primitive } from "./declaration.ts";
import { CHECK_FILTER, DRY_RUN, PR, REPO, WAIT_TIMES } from "./shared-params.ts";

/** What the routine `pr-next` gives for each PR. @luau */
type NextStep = Verdict & Pick<PrView, "repo" | "number" | "title" | "url">;

const PRS = {
  prs: { type: "list", help: "Numbers, OWNER/NAME#NUMBER, URLs or branches; the current PR if none is selected" },
} as const satisfies Params;

const SELECT = {
  mine: { type: "switch", help: "Your open PRs" },
  search: { type: "string", placeholder: "QUERY", help: "The PRs that this GitHub search finds" },
  repo: { type: "list", placeholder: "OWNER/NAME", help: "The repositories, if not the current one" },
} as const satisfies Params;

const SETTLE = {
  settle: { type: "duration", default: "20s", help: "How long to wait for GitHub to compute mergeability" },
} as const satisfies Params;

const LAND_FLAGS = {
  ...REPO,
  method: { type: "string", choices: ["squash", "merge", "rebase"], default: "squash", help: "How to merge" },
  message: {
    type: "string",
    choices: ["description", "title"],
    placeholder: "FORM",
    help: "Write the commit message from the PR's description, or its title alone; else the repository's setting applies",
  },
  update: { type: "switch", help: "If the branch is behind its base, update it and wait for CI" },
  ...WAIT_TIMES,
  ...SETTLE,
  label: { type: "list", help: "Land it only if it carries this label, given by someone with write access" },
  block_label: {
    type: "list",
    placeholder: "GLOB",
    help: "Refuse it if it carries such a label; unless given, do not merge and WIP in any spelling",
  },
  into: {
    type: "list",
    placeholder: "BRANCH",
    help: "Land it only into this base, even if that is another PR's branch",
  },
  author: { type: "list", placeholder: "LOGIN", help: "Land it only if this account opened it" },
  update_type: {
    type: "list",
    placeholder: "TYPES",
    help: "Land it only if it is a Dependabot or Renovate update of these types: patch, minor, major",
  },
  sha: { type: "string", help: "Refuse any head but this commit" },
  ...CHECK_FILTER,
  allow_no_checks: { type: "switch", help: "Land it though no check ran" },
  allow_threads: { type: "switch", help: "Land it with unresolved threads, where the base's rules allow that" },
  wait: { type: "switch", help: "Go on until it is merged or refused" },
  delete_branch: { type: "switch", help: "Delete its branch after the merge, unless another PR needs it" },
  yes: { type: "switch", cliOnly: true, help: "Merge without asking" },
  ...DRY_RUN,
} as const satisfies Params;

export type LandParams = typeof PR & typeof LAND_FLAGS;

export const PR_PRIMITIVES: Primitive[] = [
  declareFunction({
    name: "github.prs",
    about: "Read PRs with their checks, review, threads and verdict, in one batched query",
    capability: "github.read",
    effects: { kind: "read" },
    flags: { ...PRS, ...SELECT, settle: { ...SETTLE.settle, type: "number", default: "20", placeholder: "SECONDS" } },
    load: async () => (await import("../github/pr/select.ts")).selectPrs,
  }),
  declareCommand({
    name: "jouet.pr_status",
    about: "Show PRs' state, checks, review and threads",
    capability: "github.read",
    effects: { kind: "read" },
    args: PRS,
    flags: { ...SELECT, ...SETTLE, fail_on_attention: { type: "switch", help: "Exit 1 if a PR needs attention" } },
    load: async () => (await import("../github/pr/status.ts")).prStatus,
  }),
  declareCommand({
    name: "jouet.pr_next",
    about: "Say the one thing each PR needs next, and the command for it",
    capability: "github.read",
    effects: { kind: "read" },
    args: PRS,
    flags: { ...SELECT, ...SETTLE },
    load:
      async () =>
      ({ prs, mine, search, repo, settle }, context) =>
        context.runRoutine("pr-next", [
          `--settle=${settle}s`,
          ...(mine ? ["--mine"] : []),
          ...(search === undefined ? [] : [`--search=${search}`]),
          ...repo.map((name) => `--repo=${name}`),
          "--",
          ...prs,
        ]) as Promise<Outcome<Selected<NextStep>>>,
  }),
  declareCommand({
    name: "jouet.pr_land",
    about: "Merge a PR that is ready, at the very head that was judged",
    capability: "github.write",
    effects: { kind: "once", reportedAs: "landing" },
    writes: "with --yes",
    args: PR,
    flags: LAND_FLAGS,
    idle: ({ result }: { result?: string }) => ["skipped", "already_merged", "queued"].includes(result ?? ""),
    load: async () => (await import("../landing/land.ts")).land,
  }),
];
