import * as is from "../../runtime/github/api/shape.ts";
import { Entries } from "./entries.ts";
import type { Infer } from "./format.ts";
import type { Query } from "./sql.ts";

/** What has been done to an automation, and how often it has run. */
const Controls = is.object({
  isPaused: is.optional(is.boolean),
  /** Why it has ended: a run called `joue.stop()`. */
  stopped: is.optional(is.string),
  runs: is.optional(is.number),
  /** The runs that count towards `max_runs`: those not started by hand, since it was last resumed from its end. */
  counted: is.optional(is.number),
  today: is.optional(is.object({ day: is.string, runs: is.number })),
});
export type Controls = Infer<typeof Controls>;

export interface Caps {
  max_runs?: number | null | undefined;
  max_runs_per_day?: number | null | undefined;
}

/** By the automation's key. An unreadable entry may have held a pause, so it counts as one until a resume. */
export const controls = new Entries("controls", Controls, { ifUnreadable: () => ({ isPaused: true }) });

const dayOf = (ms: number): string => new Date(ms).toDateString();

/** Why the automation will not run again until it is resumed, pauses apart. */
export const endReason = (
  { max_runs: maxRuns = null }: Caps,
  { stopped, counted = 0 }: Controls = {},
): string | undefined =>
  stopped || (maxRuns !== null && counted >= maxRuns ? `it has made its max_runs of ${maxRuns}` : undefined);

/** Why no trigger may start the automation now, if none may. */
export const holdReason = (state: Controls, caps: Caps, now: number): string | undefined => {
  const { isPaused, today } = state;
  const { max_runs_per_day = null } = caps;
  const hold = isPaused ? "it is paused" : endReason(caps, state);
  if (hold) return hold;
  const isCapped = max_runs_per_day !== null && today?.day === dayOf(now) && today.runs >= max_runs_per_day;
  return isCapped ? `it has made its max_runs_per_day of ${max_runs_per_day}` : undefined;
};

/** Takes a run that was admitted and then turned away off the caps. */
export const refund = async (query: Query, key: string): Promise<void> => {
  const { counted = 0, today, ...rest } = (await controls.get(query, key)) ?? {};
  const less = (count: number): number => Math.max(0, count - 1);
  await controls.set(query, key, {
    ...rest,
    counted: less(counted),
    ...(today && { today: { ...today, runs: less(today.runs) } }),
  });
};

/**
 * Counts a run that is about to start and gives its number, or the reason why it may not.
 * `states` is from `controls.getMany`, and is for the caller to store.
 */
export const admit = (
  states: Map<string, Controls>,
  key: string,
  caps: Caps,
  isByHand: boolean,
  now: number,
): number | string => {
  const old = states.get(key) ?? {};
  const hold = isByHand ? undefined : holdReason(old, caps, now);
  if (hold) return hold;
  const day = dayOf(now);
  const capped = {
    counted: (old.counted ?? 0) + 1,
    today: { day, runs: (old.today?.day === day ? old.today.runs : 0) + 1 },
  };
  const runs = (old.runs ?? 0) + 1;
  states.set(key, { ...old, runs, ...(!isByHand && capped) });
  return runs;
};
