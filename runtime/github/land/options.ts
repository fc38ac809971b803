import { JouetError } from "../../errors.ts";
import type { ArgsOf } from "../../primitives/declaration.ts";
import type { LandParams } from "../../primitives/pr.ts";
import { checkSha } from "../../wait/ci.ts";
import { checkInterval } from "../../wait/wait.ts";

export type LandOptions = ArgsOf<LandParams>;

export const UPDATE_TYPES = ["patch", "minor", "major"];
const DEFAULT_BLOCK_LABELS = ["do-not-merge", "wip"];

/** The flags with their defaults, checked before anything is asked of GitHub. */
export const landOptions = (args: LandOptions): LandOptions => {
  checkInterval(args.interval);
  const types = args.update_type.flatMap((list) => list.toLowerCase().split(",")).map((type) => type.trim());
  const unknown = types.find((type) => !UPDATE_TYPES.includes(type));
  if (unknown !== undefined)
    throw new JouetError("usage", `--update-type takes ${UPDATE_TYPES.join(", ")}, not \`${unknown}\``);
  return {
    ...args,
    sha: checkSha(args.sha),
    update_type: types,
    block_label: args.block_label.length > 0 ? args.block_label : DEFAULT_BLOCK_LABELS,
  };
};
