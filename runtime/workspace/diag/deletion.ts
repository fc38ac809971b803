import { type Check, isComplete } from "./check.ts";
import type { Deletion } from "./deleted/index.ts";
import type { Delta } from "./delta/delta.ts";
import type { Finding } from "./findings.ts";
import type { DiagHost } from "./programs.ts";

/** The parsers are loaded only if something was deleted. */
export const checkDeletion = async (host: DiagHost, deleted: string[]): Promise<Deletion> =>
  deleted.length > 0
    ? (await import("./deleted/index.ts")).deletionOf(host, deleted)
    : { standIns: [], brokenImports: async () => [] };

export const checkWithBrokenImports = (check: Check, broken: Finding[]): Check =>
  broken.length === 0
    ? check
    : {
        ...check,
        findings: [...check.findings, ...broken],
        ...(isComplete(check) && { status: "findings", reason: undefined }),
      };

/** They are new whatever was checked before, as the baseline had the deleted files. */
export const deltaWithBrokenImports = (delta: Delta, broken: Finding[]): Delta =>
  broken.length === 0
    ? delta
    : {
        ...delta,
        new: [...delta.new, ...broken],
        ...(isComplete(delta) && { status: "introduced", reason: undefined }),
      };
