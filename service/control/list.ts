import type { Outcome } from "../../runtime/host.ts";
import { formatElapsed } from "../../runtime/text/duration.ts";
import { aligned, commandLine } from "../../runtime/text/words.ts";
import type { Automation } from "../automation/automation.ts";
import { problemText } from "../automation/parse.ts";
import type { Trigger } from "../automation/triggers.ts";
import { type Controls, controls, holdOf } from "../store/controls.ts";
import { recentRuns } from "../store/history.ts";
import type { Status } from "../store/run-row.ts";
import type { Desk } from "./desk.ts";

export interface Listed {
  name: string;
  routine: string;
  args: string[];
  triggers: string[];
  paused: boolean;
  /** Why no trigger starts it now. */
  held: string | undefined;
  last_run: { id: string; status: Status; at: string } | undefined;
}

export const describeTrigger = (trigger: Trigger): string => {
  switch (trigger.kind) {
    case "github":
      return `${trigger.github}${trigger.poll ? ` (polled every ${formatElapsed(trigger.poll)})` : ""}`;
    case "comment":
      return `comment ${trigger.comment}`;
    case "api":
      return "api";
    case "every":
      return `every ${formatElapsed(trigger.every)}`;
    case "cron":
      return `cron ${trigger.cron}${trigger.timezone ? ` ${trigger.timezone}` : ""}`;
    case "at":
      return `at ${new Date(trigger.at).toISOString().replace(".000", "")}`;
  }
};

const listed = async ({ sql }: Desk, automation: Automation, state: Controls = {}): Promise<Listed> => {
  const { name, routine, args, on, max_runs = null, max_runs_per_day = null } = automation;
  const [last] = await recentRuns(sql.read, automation.key, 1);
  return {
    name,
    routine,
    args,
    triggers: on.map(describeTrigger),
    paused: state.isPaused ?? false,
    held: holdOf(state, { max_runs, max_runs_per_day }),
    last_run: last && {
      id: last.id,
      status: last.status,
      at: new Date(last.started_at ?? last.queued_at).toISOString(),
    },
  };
};

export const describeAutomations = async (desk: Desk, automations: Automation[]): Promise<Listed[]> => {
  const states = await controls.all(desk.sql.read);
  return Promise.all(automations.map((automation) => listed(desk, automation, states.get(automation.key))));
};

const cells = ({ name, routine, args, triggers, held, last_run }: Listed): string[] => [
  name,
  commandLine([routine, ...args]),
  triggers.join(", ") || "by hand",
  last_run ? `last: ${last_run.status} at ${last_run.at.replace(/\.\d+Z/, "Z")}` : "never run",
  held ?? "",
];

/** `jouet automation list`. */
export const listAutomations = async (desk: Desk): Promise<Outcome> => {
  const automations = await describeAutomations(desk, desk.registry.all());
  const problems = desk.registry.problems();
  const lines = [
    ...aligned(automations.map(cells)),
    ...problems.map((problem) => `${problem.automation ?? "the file"} has a mistake: ${problemText(problem)}`),
  ];
  return {
    exitCode: 0,
    json: { automations, problems: problems.length > 0 ? problems : undefined },
    text: lines.join("\n") || `no automations; yours go in ${desk.registry.operatorPath}`,
  };
};
