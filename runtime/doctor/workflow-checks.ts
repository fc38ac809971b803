import type { Snapshot } from "../github/pr/snapshot.ts";
import { fitsWildcard } from "../text/glob.ts";
import { nearest } from "../text/nearest.ts";
import type { Workflow } from "../workflows/read.ts";
import { WAKE_WORKFLOW } from "../workflows/wake.ts";
import { literalPattern } from "../workflows/write.ts";
import { codeList, type Finding, failure, warning } from "./finding.ts";
import { isCi } from "./jobs.ts";
import type { Project } from "./project.ts";
import type { WorkflowList } from "./workflow-list.ts";

/** What of the repository decides whether a workflow is ever started. */
export interface WorkflowSetting {
  project: Project;
  workflows: Workflow[];
  /** A workflow that cannot be read may have any name. */
  hasUnreadableWorkflow: boolean;
  list: WorkflowList | undefined;
  prs: Snapshot[];
}

const NAME = "workflows";

/** A policy that allows the event cannot be read, but a job that it started on an open PR shows one. */
const checkBlockedEvent = ({ path, name, events }: Workflow, { project, prs }: WorkflowSetting): Finding[] => {
  if (project.repository.isPrivate || !events.has("pull_request_target")) return [];
  const message = `${path} runs on \`pull_request_target\`, which GitHub blocks by default in a public repository`;
  const fix = "use `pull_request`, and `workflow_run` for forks, as `jouet init` does";
  const allowedOn = prs.find(
    ({ state, ci }) =>
      state === "open" && ci.checks.some(({ run }) => run?.event === "pull_request_target" && run.workflow === name),
  );
  return [
    allowedOn ? warning(NAME, `${message}, though it ran on #${allowedOn.number}`, fix) : failure(NAME, message, fix),
  ];
};

/** The entries of `workflow_run.workflows` are patterns, in which these characters need a backslash to be themselves. */
const SPECIAL = /(?<!\\)[+?[]|^!/;

const checkAwaited = (workflow: Workflow, entry: string, setting: WorkflowSetting): Finding[] => {
  const { workflows, list, hasUnreadableWorkflow } = setting;
  const names = [...workflows.map(({ name }) => name), ...(list?.fileless ?? [])];
  const subject = `${workflow.path} waits for the workflow \`${entry}\``;
  if (SPECIAL.test(entry)) {
    if (!names.includes(entry)) return [];
    return [
      failure(NAME, `${subject}, but GitHub reads that name as a pattern`, `write it as '${literalPattern(entry)}'`),
    ];
  }
  const pattern = entry.replace(/\\(.)/g, "$1");
  if (names.some((name) => fitsWildcard(pattern, name))) return [];
  if (entry === WAKE_WORKFLOW && !hasUnreadableWorkflow)
    return [
      failure(NAME, `${subject}, which is missing, so a label does not start it`, "run `jouet init`, which writes it"),
    ];

  const ci = workflows.filter((other) => other !== workflow && isCi(other));
  const byFile = ci.filter(({ path }) => path.endsWith(`/${entry}`)).map(({ name }) => name);
  const [meant] = [...byFile, ...nearest(pattern, names, 1)];
  const choices = meant ? [meant] : ci.map(({ name }) => name);
  const fix =
    choices.length > 0
      ? `under \`workflow_run\`, name ${codeList(choices)} in its place`
      : "add a CI workflow of that name, or take it out of `workflow_run`";
  const isCertain = !hasUnreadableWorkflow && meant?.toLowerCase() !== pattern.toLowerCase();
  return [
    (isCertain ? failure : warning)(
      NAME,
      `${subject}, and no workflow has that name, so the end of CI does not start it`,
      fix,
    ),
  ];
};

const checkEnabled = ({ path }: Workflow, { list }: WorkflowSetting): Finding[] =>
  list?.disabled.has(path)
    ? [failure(NAME, `${path} is disabled, so no event starts it`, `gh workflow enable ${path.replace(/.*\//, "")}`)]
    : [];

const checkPushed = ({ path }: Workflow, { project }: WorkflowSetting): Finding[] => {
  if (!project.isUnpushed(path)) return [];
  const branch = project.repository.defaultBranch?.name;
  return [
    warning(
      NAME,
      `${path} was checked as this checkout has it, and ${branch} does not have that version`,
      `commit it and get it onto ${branch}, or pull if the checkout is behind`,
    ),
  ];
};

/** Whether the events that a workflow of ours names will start it. */
export const checkWorkflow = (workflow: Workflow, setting: WorkflowSetting): Finding[] => [
  ...checkBlockedEvent(workflow, setting),
  ...(workflow.events.get("workflow_run")?.workflows ?? []).flatMap((entry) => checkAwaited(workflow, entry, setting)),
  ...checkEnabled(workflow, setting),
  ...checkPushed(workflow, setting),
];
