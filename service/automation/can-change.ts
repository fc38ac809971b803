import { onlyReads } from "../../runtime/primitives/capabilities.ts";
import type { Automation } from "./automation.ts";
import type { Loaded } from "./loader.ts";

/** Whether it can change anything, or send anything anywhere. A repository's routine is not here to be looked at. */
export const canChange = async ({ home, prompt, report }: Automation, load: () => Promise<Loaded>): Promise<boolean> =>
  home !== undefined ||
  prompt !== undefined ||
  report !== "none" ||
  !onlyReads((await load()).routine.header.capabilities);
