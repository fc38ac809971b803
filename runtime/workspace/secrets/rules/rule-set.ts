import { join, resolve } from "node:path";
import type { Host } from "../../../base/host.ts";
import type { Allowlist } from "./allowlist.ts";
import type { FileAccess } from "./reach.ts";
import type { Rule } from "./rule.ts";

export interface RuleSet {
  rules: Rule[];
  allowlists: Allowlist[];
  usesDefaults: boolean;
  /** The file that was read, if any. */
  config: string | undefined;
}

export const loadRuleSet = async ({ output }: Host, reach: FileAccess, given: string | undefined): Promise<RuleSet> => {
  const path = given === undefined ? join(reach.root, ".gitleaks.toml") : resolve(reach.cwd, given);
  if (given !== undefined || reach.read(path) !== undefined) {
    return (await import("./gitleaks.ts")).readRuleSet(reach, path, (line) => output.note(line));
  }
  const { DEFAULT_RULES } = await import("./secretlint.ts");
  return { rules: DEFAULT_RULES, allowlists: [], usesDefaults: true, config: undefined };
};
