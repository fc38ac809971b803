import { hasOption, optionsAmong, optionText, readArguments } from "../../shell/options.ts";
import { type CheckScope, filesCheck, scopeOfSelection } from "../check.ts";

const NARROWING = "-S --step --skip-step -g --glob -e --exclude --from-ref --to-ref";
const NARROWING_SWITCHES = "--staged --pr";
const VALUED = `${NARROWING} --files0-from --format -j --jobs -p --profile --stash`;

export const classifyHk = (args: string[]): CheckScope | undefined => {
  const read = readArguments(args, VALUED);
  const [command, ...named] = read.positionals.slice(read.positionals[0] === "run" ? 1 : 0);
  if (command !== "check" || hasOption(read, "--plan -P --why -W --fix -f")) return undefined;
  if (hasOption(read, "--files0-from")) return { kind: "lint", full: false };
  const files = [...named, ...read.rest];
  const narrowing = optionsAmong(read, `${NARROWING} ${NARROWING_SWITCHES}`).map(optionText);
  const isAll = hasOption(read, "--all -a");
  if (narrowing.length > 0) return scopeOfSelection("lint", isAll ? "hk --all" : "hk", [...narrowing, ...files]);
  return isAll && files.length === 0 ? { kind: "lint", full: true, covers: "all" } : filesCheck(files);
};

export const classifyJouet = (args: string[]): CheckScope | undefined => {
  const { positionals, rest } = readArguments(args, "--max --display");
  const [group, command, ...files] = positionals;
  return group === "diag" && command === "check" ? filesCheck([...files, ...rest]) : undefined;
};
