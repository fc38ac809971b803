import { type Failure, type QueueState, type Result, without } from "./state.ts";

// What the results so far say about each PR.

export const failuresIn = ({ results }: QueueState): Result[] => results.filter(({ failure }) => failure);

const passesIn = ({ results }: QueueState): Result[] => results.filter(({ failure }) => !failure);

/** The last round in which the PR was in one of these results, or 0. */
const lastRound = (results: Result[], pr: number): number =>
  Math.max(0, ...results.filter(({ prs }) => prs.includes(pr)).map(({ round }) => round));

/** Whether it has passed, and has not been part of a later failure. */
export const isCleared = (state: QueueState, pr: number): boolean =>
  lastRound(passesIn(state), pr) >= Math.max(1, lastRound(failuresIn(state), pr));

/** Those that have never passed, or else those that have not passed since. None means a flake, or PRs that break together. */
export const suspectsOf = (state: QueueState, { prs, round }: Result): number[] => {
  const passes = passesIn(state);
  const neverPassed = prs.filter((pr) => lastRound(passes, pr) === 0);
  return neverPassed.length > 0 ? neverPassed : prs.filter((pr) => lastRound(passes, pr) < round);
};

/** Disjoint sets that each hold a culprit, smallest first. A failure that a smaller set may explain adds none. */
export const suspectSets = (state: QueueState): number[][] => {
  const all = failuresIn(state).map((failure) => suspectsOf(state, failure));
  const sets: number[][] = [];
  for (const set of all.sort((a, b) => a.length - b.length))
    if (set.length > 0 && without(set, sets.flat()).length === set.length) sets.push(set);
  return sets;
};

/** The failures that only this PR can explain: whatever else was in them has merged since. */
export const failuresAlone = (state: QueueState, pr: number): Result[] =>
  failuresIn(state).filter(({ prs }) => prs.length === 1 && prs[0] === pr);

export const hasPassAfter = (state: QueueState, round: number): boolean =>
  passesIn(state).some((pass) => pass.round > round);

/**
 * The failure to eject a PR with, if there is enough against it. It takes two, since one may be a flake. Both must be on
 * a base that passes, and another run must have passed between them or beside the last, or CI itself may be down.
 */
export const caseAgainst = (state: QueueState, pr: number): Failure | undefined => {
  const failures = failuresAlone(state, pr)
    .filter(({ isOnGreenBase }) => isOnGreenBase)
    .sort((a, b) => a.round - b.round);
  const [first, last] = [failures[0], failures.at(-1)];
  if (!first || !last || first === last || state.baseFailures.length > 0) return undefined;
  const isWitness = ({ round }: Result): boolean => round === last.round || (first.round < round && round < last.round);
  return passesIn(state).some(isWitness) ? last.failure : undefined;
};

/** A control may be flaky too, so it takes two. */
export const isBaseRed = ({ baseFailures }: QueueState): boolean => baseFailures.length >= 2;

/** A PR fails every hour for as long as the base cannot be judged. More such failures than this tell nothing new. */
const MOST_REPEATS = 4;

/** The results that can still tell something. */
export const usefulResults = (state: QueueState): Result[] => {
  const isSettled = (failure: Result): boolean => failure.prs.length <= 1 && suspectsOf(state, failure).length === 0;
  const repeats = state.entries.flatMap(({ pr }) =>
    failuresAlone(state, pr)
      .filter(({ isOnGreenBase }) => !isOnGreenBase)
      .slice(0, -MOST_REPEATS),
  );
  const failures = failuresIn(state).filter((failure) => !isSettled(failure) && !repeats.includes(failure));
  const oldest = Math.min(...[...failures, ...state.candidates].map(({ round }) => round));
  // A pass whose PRs have all merged still shows that CI worked in its round. One for each round is enough.
  const isWitness = (pass: Result): boolean =>
    pass.round >= oldest && pass === passesIn(state).find(({ round }) => round === pass.round);
  return state.results.filter((each) =>
    each.failure ? failures.includes(each) : each.prs.length > 0 || isWitness(each),
  );
};
