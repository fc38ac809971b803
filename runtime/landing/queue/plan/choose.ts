import { failuresAlone, failuresIn, hasPassAfter, isBaseRed, isCleared, suspectSets } from "./evidence.ts";
import type { Limits } from "./facts.ts";
import { type Candidate, includesAll, type QueueState, without } from "./state.ts";

// Chooses what to test next. No choice here can make a merge wrong: it only decides how soon PRs land, and at what cost.

/** Fewer new PRs than this so often pass together that runs beside theirs would be wasted. */
const WORTH_SPLITTING = 8;
/** While a failure is narrowed, about this many untested PRs share a run. */
const UNTESTED_GROUP = 10;
/** After this many failures and no pass, the base is suspected. */
const FAILURES_BEFORE_CONTROL = 4;
/** A red base is tested again this often, since it may be CI that was down. */
const RED_BASE_RETRY_MS = 30 * 60_000;

export interface Choice extends Limits {
  state: QueueState;
  now: number;
  /** The PRs that may go into a new candidate, in the order of their turns. */
  usable: number[];
  priority: number[];
  /** The candidates that are under test. */
  running: Candidate[];
}

/** `count` runs of neighbours, as even in size as can be. */
const split = (prs: number[], count: number): number[][] =>
  Array.from({ length: count }, (_, at) =>
    prs.slice(Math.ceil((prs.length * at) / count), Math.ceil((prs.length * (at + 1)) / count)),
  ).filter((part) => part.length > 0);

const underTest = ({ running }: Choice): number[] => running.flatMap(({ prs }) => prs);

const hasControl = ({ running }: Choice): boolean => running.some(({ prs }) => prs.length === 0);

/** On a base that may be red, only what may be its fix is tried: a PR with priority, or one that has not failed on it. */
const onFailingBase = (choice: Choice): number[][] => {
  const { state, now, usable, priority, batch } = choice;
  const isDue = !isBaseRed(state) || now - (state.baseFailures.at(-1)?.at ?? 0) >= RED_BASE_RETRY_MS;
  const failed = failuresIn(state).filter(({ isOnThisBase }) => isOnThisBase);
  const isUntried = (pr: number): boolean =>
    !failed.some(({ prs }) => prs.includes(pr) && (prs.length === 1 || !priority.includes(pr)));
  const untried = without(usable, underTest(choice)).filter(isUntried);
  const [urgent, others] = [untried.filter((pr) => priority.includes(pr)), without(untried, priority)];
  return [
    ...(isDue && !hasControl(choice) ? [[]] : []),
    ...urgent.map((pr) => [pr]),
    ...(others.length > 0 ? [others.slice(0, batch)] : []),
  ];
};

/** Whether the failures cannot be laid at a PR's door until the base has been tested by itself. */
const needsControl = (choice: Choice, alone: number[], hasCompany: boolean): boolean => {
  const { state } = choice;
  if (hasControl(choice)) return false;
  const lacksWitness = (pr: number): boolean => {
    const failures = failuresAlone(state, pr);
    // Only failures on a green base count towards an ejection, so the pass must come after the first of those.
    const first = failures.find(({ isOnGreenBase }) => isOnGreenBase) ?? failures[0];
    const isWitnessed = state.isBaseGreen && hasPassAfter(state, first?.round ?? 0);
    return failures.length > (hasCompany ? 2 : 0) && !isWitnessed;
  };
  const unanswered = failuresIn(state).filter(
    ({ round, isOnThisBase }) => isOnThisBase && !hasPassAfter(state, round - 1),
  );
  return alone.some(lacksWitness) || unanswered.length >= FAILURES_BEFORE_CONTROL;
};

/**
 * With nothing to narrow, each candidate is the longest one so far and some more PRs, so that all can land in turn.
 * Spare runs go to parts of a large batch, which give the narrowing a round's start if it fails.
 */
const stack = ({ state, batch }: Choice, hopeful: number[], slots: number): number[][] => {
  const [trunk = []] = state.candidates
    .filter(({ isCurrent, prs }) => isCurrent && includesAll(hopeful, prs))
    .map(({ prs }) => prs)
    .sort((a, b) => b.length - a.length);
  const added = without(hopeful, trunk);
  const steps = Math.min(slots, Math.ceil(added.length / batch));
  const stacked = Array.from({ length: steps }, (_, at) => [...trunk, ...added.slice(0, (at + 1) * batch)]);
  if (steps !== 1 || slots === 1) return stacked;

  // PRs that pass apart and failed together can only be told apart by adding them one after another.
  if (failuresIn(state).some(({ prs }) => includesAll(added, prs))) {
    const parts = split(added, slots);
    return parts.map((_, at) => [...trunk, ...parts.slice(0, parts.length - at).flat()]);
  }
  const untested = added.filter((pr) => !isCleared(state, pr));
  if (untested.length < WORTH_SPLITTING) return stacked;
  const riders = [...trunk, ...without(added, untested)];
  const groups = split(untested, Math.max(2, slots - 1)).slice(0, slots - 1);
  return [...stacked, ...groups.map((group) => [...riders, ...group])];
};

interface Pool {
  prs: number[];
  /** Whether it is known to fail as a whole, so that testing it whole would tell nothing. */
  fails: boolean;
  slots: number;
}

/** How much one more run would do for a pool: the size of its parts, where an untested PR counts for less. */
const needOf = ({ prs, fails, slots }: Pool): number => {
  if (slots >= (fails ? prs.length : Math.ceil(prs.length / UNTESTED_GROUP))) return 0;
  return slots === 0 ? Infinity : prs.length / slots / (fails ? 1 : 2);
};

/** Tests disjoint parts of each set of suspects side by side. Cleared PRs ride along, and land with any part that passes. */
const narrow = (choice: Choice, sets: number[][], hopeful: number[], slots: number): number[][] => {
  const { state, batch, usable } = choice;
  const cleared = hopeful.filter((pr) => isCleared(state, pr));
  const failedTogether = failuresIn(state).flatMap(({ prs }) => (includesAll(cleared, prs) ? prs : []));
  const riders = without(cleared, failedTogether);
  const free = without(usable, underTest(choice));
  const pools: Pool[] = [
    ...sets.map((set) => ({ prs: free.filter((pr) => set.includes(pr)), fails: includesAll(free, set), slots: 0 })),
    { prs: without(hopeful, riders).filter((pr) => free.includes(pr)), fails: false, slots: 0 },
  ];
  for (let left = slots; left > 0; left--) {
    const neediest = pools.reduce((best, pool) => (needOf(pool) > needOf(best) ? pool : best));
    if (needOf(neediest) > 0) neediest.slots++;
  }
  const partsOf = ({ prs, fails, slots }: Pool): number[][] =>
    split(prs, Math.max(slots, fails ? 2 : Math.floor(prs.length / UNTESTED_GROUP))).slice(0, slots);
  return pools
    .flatMap(partsOf)
    .map((part) => [...riders.slice(0, Math.max(0, batch - part.length)), ...part.slice(0, batch)]);
};

/** The PRs of each candidate to start now. */
export const chooseCandidates = (choice: Choice): number[][] => {
  const { state, usable, priority, running, parallel, batch } = choice;
  const slots = parallel - running.length;
  if (slots <= 0) return [];
  if (state.baseFailures.length > 0) return onFailingBase(choice).slice(0, slots);

  const sets = suspectSets(state);
  const hopeful = without(usable, sets.flat());
  const urgent = hopeful.filter((pr) => priority.includes(pr)).slice(0, batch);
  const isUrgentTested = state.candidates.some(
    ({ isCurrent, prs }) => isCurrent && prs.length > 0 && includesAll(priority, prs),
  );
  // The rest are stacked on it by the next plan.
  if (urgent.length > 0 && !isUrgentTested) return [urgent];

  const alone = without(usable, underTest(choice)).filter((pr) =>
    sets.some((set) => set.length === 1 && set[0] === pr),
  );
  const wide = sets.filter((set) => set.length > 1);
  const hasCompany = hopeful.length + wide.length > 0;
  const first = [...(needsControl(choice, alone, hasCompany) ? [[]] : []), ...alone.map((pr) => [pr])];
  const left = slots - first.length;
  if (left <= 0) return first.slice(0, slots);
  return [...first, ...(wide.length > 0 ? narrow(choice, wide, hopeful, left) : stack(choice, hopeful, left))];
};
