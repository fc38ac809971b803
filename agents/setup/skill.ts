import { dirname, join } from "node:path";
import { readAsset } from "../../runtime/base/assets.ts";
import { type Bytes, sha256 } from "../../runtime/workspace/edit/bytes.ts";
import { blankReceipt, type Change, read, targetOf } from "./change.ts";
import { readReceipt } from "./receipt.ts";

const SKILL = "skills/jouet/SKILL.md";
/** The skill's last line has this. A file without it is the user's own. */
const MARK = "<!-- Written by `jouet setup claude`";
/** The digest of the first release's skill, whose receipt holds none. */
const FIRST_RELEASE = "c9b48c850d082b0d7662d74a578ae2d2da6663129ad0441add0e73f115dc39ab";

/** git may check a shared skill out with other line ends. */
const digestOf = (skill: Bytes): string => sha256(skill.replaceAll("\r\n", "\n"));

export const skillBeside = (settingsFile: string): string => join(dirname(settingsFile), SKILL);

export const planSkill = (path: string, uninstall: boolean): Change => {
  const before = read(path);
  const skill = readAsset(SKILL).toString("latin1");
  const earlier = readReceipt(targetOf(path));
  if (before !== undefined && ![digestOf(skill), earlier?.written, FIRST_RELEASE].includes(digestOf(before))) {
    const note = `${path} is not as setup wrote it, so it was left; delete it if you do not want its changes`;
    return { path, before, after: before, receipt: undefined, ...(before.includes(MARK) && { note }) };
  }
  if (uninstall) return { path, before, after: undefined, receipt: undefined };
  const receipt = { ...earlier, ...blankReceipt(path, before), written: digestOf(skill), empties: {} };
  return { path, before, after: skill, receipt };
};
