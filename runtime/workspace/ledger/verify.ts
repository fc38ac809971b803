import type { NoteOf, RunNote } from "./session.ts";
import type { TreeDigests } from "./tree.ts";

const MOST_FAILURES = 16;

/** What a session ran in one work tree, and the state that it left it in. */
export interface WorkTreeRecord {
  /** Oldest first. */
  runs: RunNote[];
  rewrites: NoteOf<"rewrite">[];
  /** Undefined where it cannot be known. */
  tree: TreeDigests | undefined;
  usesHk: boolean;
}

/** Why an agent should not stop yet. `cause` is the same each time that the same run gives rise to it. */
export interface StopObjection {
  cause: string;
  reason: string;
}

const passed = ({ exitCode }: RunNote): boolean => exitCode === 0;

const isAt = (run: RunNote, tree: TreeDigests | undefined): boolean => tree !== undefined && run.tree?.all === tree.all;

const isSameSelection = (one: RunNote, other: RunNote): boolean =>
  one.kind === other.kind &&
  one.full === other.full &&
  (one.full || (!!one.selector && one.selector === other.selector));

const clears = (run: RunNote, failure: RunNote): boolean =>
  passed(run) && run.kind === failure.kind && (run.full || isSameSelection(run, failure));

const unclearedFailures = ({ runs, tree }: WorkTreeRecord): RunNote[] => {
  let failures: RunNote[] = [];
  for (const run of runs) {
    failures = failures.filter((failure) => !clears(run, failure) && !isSameSelection(run, failure));
    if (!passed(run)) failures = [...failures, run].slice(-MOST_FAILURES);
  }
  // A run on the very same files still holds, as when a breaking change was reverted.
  const current = runs.filter((run) => isAt(run, tree));
  return failures.filter((failure) => isAt(failure, tree) || !current.some((run) => clears(run, failure)));
};

const failed = (standing: WorkTreeRecord): StopObjection[] =>
  unclearedFailures(standing)
    .reverse()
    .map((run) => {
      const isLast = run === standing.runs.findLast(({ kind }) => kind === run.kind);
      const what = `${isLast ? "The last" : "An earlier"} ${run.kind} run failed`;
      return {
        cause: `failed ${run.id}`,
        reason: `${what} (\`${run.command}\` exited ${run.exitCode}). Fix it and run it again, or say why it still fails.`,
      };
    });

/** The code as it is, and as it was before formatters and commit hooks rewrote it. */
const sameCode = (code: string, rewrites: WorkTreeRecord["rewrites"]): Set<string> =>
  rewrites.reduceRight((known, { from, to }) => (known.has(to) ? known.add(from) : known), new Set([code]));

const untested = ({ runs, rewrites, tree }: WorkTreeRecord): StopObjection[] => {
  const tests = runs.filter(({ kind }) => kind === "test");
  const last = tests.at(-1);
  if (!tree || !last?.tree || !passed(last)) return [];
  const current = sameCode(tree.code, rewrites);
  if (tests.some((run) => passed(run) && current.has(run.tree?.code ?? ""))) return [];
  const reason = `Files changed after the tests last passed (\`${last.command}\`). Run them again.`;
  return [{ cause: `untested ${last.id}`, reason }];
};

const unchecked = ({ runs, tree, usesHk }: WorkTreeRecord): StopObjection[] => {
  const checks = runs.filter(({ kind, full, covers }) => kind === "lint" && (full || covers));
  const last = checks.findLast(({ covers }) => covers);
  if (!usesHk || !tree || !last?.tree || !passed(last) || last.covers !== "changed") return [];
  if (checks.some((run) => passed(run) && isAt(run, tree))) return [];
  const reason = `Files changed after \`${last.command}\` passed. Check them again with \`jouet diag check --changed\`.`;
  return [{ cause: `unchecked ${last.id}`, reason }];
};

export const objectionsTo = (standing: WorkTreeRecord): StopObjection[] =>
  [failed, untested, unchecked].flatMap((rule) => rule(standing));

/** Whether hk's own stop hook would only repeat a check that has passed. */
export const hasPassedHk = ({ runs, tree, usesHk }: WorkTreeRecord): boolean => {
  const last = runs.findLast(({ covers }) => covers);
  return usesHk && last !== undefined && passed(last) && isAt(last, tree);
};
