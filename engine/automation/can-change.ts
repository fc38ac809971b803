import { onlyReads } from "../../runtime/base/capabilities.ts";
import type { Automation } from "./automation.ts";
import type { Loaded } from "./loader.ts";

/**
 * Whether it can change anything, send anything anywhere, or put other conversations in its history.
 * A repository's routine is not here to be looked at.
 */
export const canChange = async (
  { home, prompt, report, on }: Automation,
  load: () => Promise<Loaded>,
): Promise<boolean> =>
  home !== undefined ||
  prompt !== undefined ||
  report !== "none" ||
  on.some((trigger) => trigger.kind === "hook" && trigger.hook === "session_shutdown") ||
  !onlyReads((await load()).routine.header.capabilities);
