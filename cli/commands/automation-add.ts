import { resolve } from "node:path";
import { JouetError } from "../../runtime/base/errors.ts";
import type { Args, Params } from "../../runtime/primitives/declaration.ts";

export const ADD_ARGS = {
  name: { type: "string", required: true, help: "What to call the automation" },
  routine: { type: "string", help: "The routine that it runs, unless it has a --prompt" },
  args: { type: "list", help: "The routine's arguments, after --" },
} as const satisfies Params;

export const ADD_FLAGS = {
  prompt: { type: "string", placeholder: "TEXT", freeText: true, help: "Ask your agent this, in place of a routine" },
  every: { type: "list", placeholder: "INTERVAL", help: "Fire on an interval of 30s or more" },
  cron: { type: "list", placeholder: "PATTERN", help: "Fire on a cron schedule" },
  timezone: { type: "string", placeholder: "ZONE", help: "The time zone of --cron; the machine's unless given" },
  at: { type: "list", placeholder: "TIME", help: "Fire once, at a time like 2027-03-01T09:00:00Z" },
  github: { type: "list", placeholder: "EVENT", help: "Fire on a GitHub event, such as pr.changed" },
  poll: { type: "string", placeholder: "INTERVAL", help: "Ask GitHub for --github this often, with no webhook" },
  label: { type: "list", help: "Only for a PR or an issue with this label" },
  branch: { type: "list", help: "Only for this branch, or PRs into it" },
  comment: { type: "list", placeholder: "COMMAND", help: "Fire on a PR comment, such as /land" },
  api: { type: "switch", help: "Fire on an API call" },
  hook: {
    type: "list",
    placeholder: "MOMENT",
    help: "Fire at an agent's session_start, agent_end or session_shutdown",
  },
  once: { type: "string", choices: ["daily", "per_session"], help: "Fire on --hook no more often than this" },
  repo: { type: "list", placeholder: "OWNER/NAME", help: "Run for this repository, or for each of OWNER/*" },
  cwd: { type: "string", placeholder: "DIR", help: "The work tree to run in" },
  env: { type: "list", placeholder: "NAME", help: "A variable to pass to the routine" },
  notify: { type: "string", placeholder: "NAME", help: "A variable that holds a Slack-compatible URL" },
  report: { type: "string", choices: ["check", "comment", "none"], help: "How to show the result on the PR" },
  quiet: { type: "switch", help: "A run that prints nothing notifies nobody" },
  max_runs: { type: "integer", help: "End after this many runs" },
  max_runs_per_day: { type: "integer", help: "Skip fires past this many a day" },
  timeout: { type: "string", placeholder: "INTERVAL", help: "How long a run may take" },
  no_catch_up: { type: "switch", help: "Skip what fell due while no service ran" },
} as const satisfies Params;

const QUALIFIERS = {
  timezone: ["cron"],
  poll: ["github"],
  once: ["hook"],
  label: ["github", "comment"],
  branch: ["github", "comment"],
};

/** The keys of the automations file that the words of `jouet automation add` stand for. */
export const definitionOf = (given: Args): Record<string, unknown> => {
  const { routine, timezone, poll, cwd, notify, report, max_runs, max_runs_per_day, timeout } = given;
  const all = (name: string): string[] => [given[name] ?? []].flat() as string[];
  const some = (name: string): string[] | undefined => (all(name).length > 0 ? all(name) : undefined);
  for (const [flag, kinds] of Object.entries(QUALIFIERS)) {
    if (some(flag) && !kinds.some(some)) throw new JouetError("usage", `--${flag} needs --${kinds.join(" or --")}`);
  }
  if (!routine && given.prompt === undefined) throw new JouetError("usage", "name a routine, or give --prompt");
  const filters = { labels: some("label"), branches: some("branch") };
  const on = [
    ...all("every").map((every) => ({ every })),
    ...all("cron").map((cron) => ({ cron, timezone })),
    ...all("at").map((at) => ({ at })),
    ...all("github").map((github) => ({ github, poll, ...filters })),
    ...all("comment").map((comment) => ({ comment, ...filters })),
    ...all("hook").map((hook) => ({ hook, once: given.once })),
    ...(given.api ? [{ api: true }] : []),
  ];
  return {
    routine,
    prompt: given.prompt,
    args: some("args"),
    on: on.length > 0 ? on : undefined,
    repo: some("repo"),
    cwd: cwd && resolve(cwd as string),
    env: some("env"),
    notify,
    report,
    quiet: given.quiet || undefined,
    max_runs,
    max_runs_per_day,
    timeout,
    catch_up: given.no_catch_up ? false : undefined,
  };
};
