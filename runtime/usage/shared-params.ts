import type { Params } from "./params.ts";

export const PR = {
  pr: { type: "string", help: "A number, OWNER/NAME#NUMBER, a URL or a branch; the current PR if left out" },
} as const satisfies Params;

export const REPO = {
  repo: { type: "string", placeholder: "OWNER/NAME", help: "The repository, if not the current one" },
} as const satisfies Params;

export const DRY_RUN = {
  dry_run: { type: "switch", cliOnly: true, help: "Say what would be done, and do nothing" },
} as const satisfies Params;

export const WRITE_FLAGS = {
  yes: { type: "switch", cliOnly: true, help: "Make the changes; without it they are only previewed" },
  ...DRY_RUN,
} as const satisfies Params;

export const JSON_FLAG = {
  json: { type: "switch", cliOnly: true, help: "Print one JSON document instead of text" },
} as const satisfies Params;

export const WAIT_TIMES = {
  timeout: { type: "duration", default: "30m", help: "How long to wait; 0 looks once" },
  interval: { type: "duration", default: "10s", help: "The pause between two looks" },
} as const satisfies Params;

export const SETTLE = {
  settle: { type: "duration", default: "20s", help: "How long to wait for GitHub to compute mergeability" },
} as const satisfies Params;

export const CHECK_FILTER = {
  required: { type: "switch", help: "Count only the checks that the base branch requires" },
  ignore: { type: "list", placeholder: "GLOB", help: "Leave out checks with this name" },
} as const satisfies Params;

/** For a function, which a routine can also hand a whole PR. */
export const PR_VALUE = {
  pr: { ...PR.pr, type: "json", luau: "string | number | { repo: string, number: number }" },
} as const satisfies Params;

export const WAIT_OUTPUT = {
  quiet: { type: "switch", help: "Show no progress" },
  jsonl: {
    type: "switch",
    cliOnly: true,
    conflicts: ["json"],
    help: "Print each event, and the result, as a line of JSON",
  },
} as const satisfies Params;
