export const RUN_KINDS = ["test", "lint", "build"] as const;

export type RunKind = (typeof RUN_KINDS)[number];

export interface Decision {
  rule: string;
  action: string;
  scope?: string | undefined;
}

/** A line of the ledger. It never holds a path, an argument or any output. @luau */
export interface LedgerEntry {
  /** Unix seconds. */
  ts: number;
  harness: string;
  session?: string | undefined;
  repo?: string | undefined;
  event: string;
  tool?: string | undefined;
  shape?: string | undefined;
  exit_code?: number | undefined;
  duration_ms?: number | undefined;
  tree?: string | undefined;
  formatted?: number | undefined;
  budget_ms?: number | undefined;
  decisions?: Decision[] | undefined;
}

/** The event of every entry that records a run, whoever saw it. */
export const RUN_EVENT = "post-tool-use";

export const runDecision = (kind: RunKind, isFull: boolean): Decision => ({
  rule: "checks",
  action: `record:${kind}`,
  scope: isFull ? "full" : "partial",
});

/** The runs that an entry records. Its decisions are as the file had them, which may be anything. */
export const runsIn = ({ event, decisions }: LedgerEntry): { kind: RunKind; full: boolean }[] =>
  (event === RUN_EVENT && Array.isArray(decisions) ? decisions : []).flatMap((decision) => {
    const kind = RUN_KINDS.find((each) => decision?.action === `record:${each}`);
    return kind ? { kind, full: decision.scope === "full" } : [];
  });
