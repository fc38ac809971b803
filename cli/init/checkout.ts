import { sameName } from "../../runtime/github/target.ts";
import { PROJECT_REPO } from "../../runtime/project.ts";
import { readWorkflows, type Step, type Workflow, type WorkflowFiles } from "../../runtime/workflows/read.ts";
import { WAKE_WORKFLOW } from "../../runtime/workflows/wake.ts";

/** The checkout's workflows, by what they mean for landing. */
export interface Checkout {
  /** Those that can put a check on an open PR. */
  ci: Workflow[];
  /** Those that run `land` and nothing else. */
  landing: Workflow[];
  unreadable: WorkflowFiles["unreadable"];
}

const runsLand = ({ uses = "", inputs }: Step): boolean =>
  sameName(uses.split("@")[0] ?? "", PROJECT_REPO) && inputs.routine === "land";

const onlyLands = ({ jobs }: Workflow): boolean => jobs.every(({ steps }) => steps.some(runsLand));

/** A run that another `workflow_run` starts is on the default branch's commit, and so is never among these. */
const checksPrs = ({ events }: Workflow, defaultBranch: string): boolean =>
  [...events].some(([event, filters]) => {
    if (event.startsWith("pull_request")) return filters.types?.some((type) => type !== "closed") ?? true;
    if (event !== "push") return false;
    if (filters.branches) return filters.branches.some((branch) => branch !== defaultBranch);
    // With only tags named, no branch starts it.
    return filters["branches-ignore"] !== undefined || !(filters.tags ?? filters["tags-ignore"]);
  });

export const readCheckout = (root: string, defaultBranch: string): Checkout => {
  const { workflows, unreadable } = readWorkflows(root);
  const others = workflows.filter((workflow) => workflow.name !== WAKE_WORKFLOW && !onlyLands(workflow));
  return {
    ci: others.filter((workflow) => checksPrs(workflow, defaultBranch)),
    landing: workflows.filter(onlyLands),
    unreadable,
  };
};
