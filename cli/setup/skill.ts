import { dirname, join } from "node:path";
import { readAsset } from "../../runtime/assets.ts";
import { blankReceipt, type Change, read, targetOf } from "./change.ts";
import { readReceipt } from "./receipt.ts";

const SKILL = "skills/jouet/SKILL.md";
/** The skill's last line has this. A file without it is the user's own. */
const MARK = "<!-- Written by `jouet setup claude`";

export const skillBeside = (settingsFile: string): string => join(dirname(settingsFile), SKILL);

export const planSkill = (path: string, uninstall: boolean): Change => {
  const before = read(path);
  if (before !== undefined && !before.includes(MARK)) return { path, before, after: before, receipt: undefined };
  if (uninstall) return { path, before, after: undefined, receipt: undefined };
  const receipt = { ...readReceipt(targetOf(path)), ...blankReceipt(path, before), empties: {} };
  return { path, before, after: readAsset(SKILL).toString("latin1"), receipt };
};
