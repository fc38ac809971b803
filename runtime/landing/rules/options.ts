import { JouetError } from "../../base/errors.ts";
import { checkInterval } from "../../base/wait/wait.ts";
import type { JudgeCriteria } from "../../github/pr/judge.ts";
import { checkSha } from "../../github/wait/ci.ts";
import type { ArgsOf } from "../../usage/params.ts";
import type { PR } from "../../usage/shared-params.ts";
import { UPDATE_TYPES } from "../dependencies/versions.ts";
import type { LAND_FLAGS } from "./flags.ts";

export type LandOptions = ArgsOf<typeof PR & typeof LAND_FLAGS>;

/** A comma may part two labels or be in one's name. Both readings block, so that neither merges by mistake. */
const blockLabels = (given: string[]): string[] => {
  if (given.some((label) => label.trim() === ""))
    throw new JouetError("usage", "--block-label takes a label's name, and was given an empty one");
  return given.flatMap((label) => [label, ...label.split(",").map((part) => part.trim())]);
};

/** The flags with their defaults, checked before anything is asked of GitHub. */
export const landOptions = (args: LandOptions): LandOptions => {
  checkInterval(args.interval);
  if (args.message !== undefined && args.method === "rebase")
    throw new JouetError("usage", "--message does not go with --method rebase, which keeps each commit's own message");
  const types = args.update_type.flatMap((list) => list.toLowerCase().split(",")).map((type) => type.trim());
  const unknown = types.find((type) => !UPDATE_TYPES.some((known) => known === type));
  if (unknown !== undefined)
    throw new JouetError("usage", `--update-type takes ${UPDATE_TYPES.toReversed().join(", ")}, not \`${unknown}\``);
  return {
    ...args,
    sha: checkSha(args.sha),
    update_type: types,
    into: args.into.map((branch) => branch.replace(/^refs\/heads\//, "")),
    block_label: blockLabels(args.block_label),
  };
};

/** A check that the base branch requires counts whatever `--ignore` says. */
export const criteriaOf = ({ required, ignore, allow_threads, into }: LandOptions): JudgeCriteria => ({
  required,
  ignore,
  keepsRequired: true,
  allowThreads: allow_threads,
  into,
});
