import type { Params } from "../usage/params.ts";
import { CHECK_FILTER, PR, REPO, WAIT_OUTPUT, WAIT_TIMES } from "../usage/shared-params.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

const WAIT = {
  ...WAIT_TIMES,
  ...WAIT_OUTPUT,
  ...REPO,
} as const satisfies Params;

const LOGS = {
  log_lines: { type: "integer", help: "Lines to show of a failed step's log (60 unless given); 0 shows all" },
  no_logs: { type: "switch", conflicts: ["log_lines"], help: "Fetch no logs" },
} as const satisfies Params;

export const UNTIL = ["mergeable", "merged", "closed", "approved", "checks-registered", "ready", "any-change"] as const;

export const WAIT_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "wait.ci",
    about: "Wait for a PR's checks, and show what failed",
    capability: "github.read",
    effects: { kind: "read", reportedAs: "checks" },
    args: PR,
    flags: {
      ...WAIT,
      sha: { type: "string", help: "Wait for this commit's checks; without it a new head is followed" },
      required: CHECK_FILTER.required,
      check: { type: "list", placeholder: "GLOB", help: "Count only checks with this name" },
      ignore: CHECK_FILTER.ignore,
      all: { type: "switch", help: "After a failure, wait for the other checks too" },
      ...LOGS,
      appear_timeout: { type: "duration", default: "3m", help: "How long checks get to show up" },
    },
    load: async () => (await import("../github/wait/ci.ts")).waitCi,
  }),
  declareCommand({
    name: "wait.run",
    about: "Wait for a workflow run, and show what failed",
    capability: "github.read",
    effects: { kind: "read", reportedAs: "checks" },
    args: { run: { type: "string", required: true, help: "The run's ID or URL" } },
    flags: { ...WAIT, ...LOGS },
    load: async () => (await import("../github/wait/workflow-run.ts")).waitRun,
  }),
  declareCommand({
    name: "wait.pr",
    about: "Wait for a PR to reach a state",
    ...readsWith("github.read"),
    args: PR,
    flags: {
      ...WAIT,
      until: { type: "string", required: true, choices: UNTIL, placeholder: "CONDITION", help: "What to wait for" },
    },
    load: async () => (await import("../github/wait/pr.ts")).waitPr,
  }),
];
