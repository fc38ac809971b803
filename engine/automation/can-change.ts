import { onlyReads } from "../../runtime/base/capabilities.ts";
import type { Automation } from "./automation.ts";
import type { LoadedRoutine } from "./loader.ts";
import { kindOf } from "./triggers.ts";

/**
 * Whether it can change anything, send anything anywhere, or put other conversations in its history.
 * A repository's routine cannot be inspected offline, so it is assumed to.
 */
export const canChange = async (
  { home, prompt, report, on }: Automation,
  load: () => Promise<LoadedRoutine>,
): Promise<boolean> =>
  home !== undefined ||
  prompt !== undefined ||
  report !== "none" ||
  on.some((trigger) => kindOf(trigger).isPrivate?.(trigger)) ||
  !onlyReads((await load()).routine.header.capabilities);
