import type { Params } from "./declaration.ts";

export const PR = {
  pr: { type: "string", help: "A number, OWNER/NAME#NUMBER, a URL or a branch; the current PR if left out" },
} as const satisfies Params;

export const REPO = {
  repo: { type: "string", placeholder: "OWNER/NAME", help: "The repository, if not the current one" },
} as const satisfies Params;

export const DRY_RUN = {
  dry_run: { type: "switch", cliOnly: true, help: "Say what would be done, and do nothing" },
} as const satisfies Params;
