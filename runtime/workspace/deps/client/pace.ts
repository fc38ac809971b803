import type { Clock } from "../../../base/clock.ts";
import type { Host } from "../../../base/host.ts";

/** For each origin, when its last request ended. Every command of the process shares it, as a routine may run many. */
const lastEnds = new WeakMap<Clock, Map<string, Promise<number>>>();

/** Sends one request at a time to an origin, each at least `gapMs` after the end of the one before. */
export const throttleByOrigin = <T>(
  { clock, signal }: Pick<Host, "clock" | "signal">,
  origin: string,
  gapMs: number,
  send: () => Promise<T>,
): Promise<T> => {
  const ends = lastEnds.get(clock) ?? new Map<string, Promise<number>>();
  lastEnds.set(clock, ends);
  const previous = ends.get(origin) ?? Promise.resolve(-Infinity);
  let endedAt: number | undefined;
  const answer = previous.then(async (previousEnd) => {
    const waitMs = Math.min(gapMs, previousEnd + gapMs - clock.now());
    if (waitMs > 0) await clock.sleep(waitMs, signal);
    signal.throwIfAborted();
    return send().finally(() => {
      endedAt = clock.now();
    });
  });
  const end = (): number | Promise<number> => endedAt ?? previous;
  ends.set(origin, answer.then(end, end));
  return answer;
};
