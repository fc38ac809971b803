import { planQueue } from "../../runtime/landing/queue/plan/plan.ts";
import { emptyState, withCandidates } from "../../runtime/landing/queue/plan/state.ts";

/**
 * Empties a queue with the plan alone, and no GitHub. Every CI run takes one round, and `fails` is asked about the PRs
 * in its tree, merged ones included.
 */
export const drain = (count: number, fails: (prs: number[], run: number) => boolean, limits = {}) => {
  const numbers = Array.from({ length: count }, (_, at) => at + 1);
  const [merged, batches] = [[] as number[], [] as number[][]];
  const [outcomes, trees] = [new Map(), new Map()];
  let state = emptyState([], "");
  let [rounds, runs] = [0, 0];
  while (rounds < 200) {
    const prs = numbers.map((number) => ({
      number,
      head: `head ${number}`,
      labelledAt: 0,
      isPriority: false,
      standing: merged.includes(number)
        ? { kind: "merged" as const }
        : { kind: "ready" as const, fingerprint: "", roots: [] },
    }));
    const facts = {
      mode: "batch" as const,
      now: 0,
      tree: `${merged}`,
      isFrozen: false,
      parallel: 5,
      batch: 50,
      state,
      prs,
      outcomes,
    };
    const plan = planQueue({ ...facts, ...limits });
    state = plan.state;
    const merge = plan.actions.find((action) => action.kind === "merge");
    if (merge) {
      merged.push(...merge.batch.prs);
      batches.push(merge.batch.prs);
      state.batch = { ...merge.batch, tree: `${merged}` };
      continue;
    }
    const built = plan.actions.flatMap((action) =>
      action.kind === "test" ? { sha: `${++runs}`, prs: action.prs } : [],
    );
    for (const { sha, prs } of built) trees.set(sha, [...merged, ...prs]);
    state = withCandidates(state, built, 0);
    if (state.candidates.length === 0) break;
    rounds++;
    for (const { sha } of built)
      outcomes.set(sha, fails(trees.get(sha), Number(sha)) ? { kind: "failed", check: "test" } : { kind: "passed" });
  }
  return { rounds, runs, merged, batches, ejected: state.ejections.map(({ pr }) => pr), state };
};
