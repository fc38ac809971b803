import type { Finding } from "../model/findings.ts";
import { type CheckResult, isComplete } from "../model/findings.ts";
import type { DiagHost } from "../model/programs.ts";
import type { Deletion } from "./index.ts";

/** The parsers are loaded only if something was deleted. */
export const checkDeletion = async (host: DiagHost, deleted: string[]): Promise<Deletion> =>
  deleted.length > 0
    ? (await import("./index.ts")).deletionOf(host, deleted)
    : { standIns: [], brokenImports: async () => [] };

export const checkWithBrokenImports = (check: CheckResult, broken: Finding[]): CheckResult =>
  broken.length === 0
    ? check
    : {
        ...check,
        findings: [...check.findings, ...broken],
        ...(isComplete(check) && { status: "findings", reason: undefined }),
      };
