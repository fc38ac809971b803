import { type Action, isInLine, type Plan, type PrFacts, type QueueFacts } from "./facts.ts";
import { type Entry, emptyState } from "./state.ts";

const nextSteps = ({ mode, isFrozen }: QueueFacts, inLine: PrFacts[]): Action[] => {
  const isReady = ({ standing }: PrFacts): boolean => standing.kind === "ready" && !isFrozen;
  if (mode === "github") return inLine.filter(isReady).map(({ number }) => ({ kind: "land", pr: number }));
  const [first] = inLine;
  if (first && !first.isUpToDate) return [{ kind: "update", pr: first.number }];
  return first && isReady(first) ? [{ kind: "land", pr: first.number }] : [];
};

/** The plan where candidates are of no use. The state then only tells a later pass which PRs have left. */
export const planUnbatched = (facts: QueueFacts): Plan => {
  const { state, prs } = facts;
  const inLine = prs.filter(({ standing }) => isInLine(standing));
  const entries = inLine.map(
    ({ number, head, labelledAt }): Entry => ({ pr: number, head, labelledAt, fingerprint: "", roots: [] }),
  );
  const leavers = prs.filter((pr) => !inLine.includes(pr) && state.entries.some((entry) => entry.pr === pr.number));
  return {
    state: { ...emptyState(state.labels, ""), entries: facts.mode === "github" ? [] : entries },
    actions: [
      ...state.candidates.map(
        ({ sha, prs }): Action => ({ kind: "drop", sha, prs, reason: "the base's rules allow no batches" }),
      ),
      ...leavers.map(
        ({ number, standing }): Action => ({
          kind: "remove",
          pr: number,
          reason: "reason" in standing ? standing.reason : "It has merged",
        }),
      ),
      ...nextSteps(facts, inLine),
    ],
  };
};
