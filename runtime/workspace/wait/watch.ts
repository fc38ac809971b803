import { EXIT } from "../../base/errors.ts";
import type { Host, Outcome } from "../../base/host.ts";
import { shorten } from "../../base/text/words.ts";
import { type PollResult, Wait, type WaitArgs } from "../../base/wait/wait.ts";

/** @luau */
export interface WaitResult extends Omit<Observation, "isMet"> {
  subject: string;
  target: string;
  result: "met" | "timeout";
  elapsed_s: number;
  checks: number;
}

export type LocalArgs = Omit<WaitArgs, "interval"> & { interval: number | undefined };

/** What one look at a file, a port, a URL or a process saw. */
export interface Observation {
  state: string;
  isMet?: boolean;
  line?: string | undefined;
  status?: number;
}

interface Subject {
  subject: string;
  target: string;
  /** It keeps a file open, or watches a process, so the wait cannot be taken up later or elsewhere. */
  isTiedToProcess?: boolean;
  look(): Promise<Observation> | Observation;
}

const QUICK_INTERVAL_S = 0.15;
const LONGEST_LINE = 2000;

/** Looks until the subject is as it is wanted, or the time is up. */
export const watch = async (
  host: Host,
  args: LocalArgs,
  { subject, target, look, isTiedToProcess }: Subject,
): Promise<Outcome<WaitResult>> => {
  const times =
    args.interval === undefined ? { interval: QUICK_INTERVAL_S, isSteady: true } : { interval: args.interval };
  const wait = new Wait(host, { ...args, ...times }, `${subject} ${target}`);
  let checks: number = host.checkpoint?.("looks", () => checks) ?? 0;
  let last!: Observation;
  const poll = async (): Promise<PollResult<true>> => {
    checks++;
    last = await look();
    return { state: last.state, result: last.isMet || undefined };
  };
  const park = isTiedToProcess ? undefined : host.park;
  const met = await wait.until(poll, (ms, leftMs) => park?.({ kind: "poll", ms, leftMs }));

  const { state, status } = last;
  const line = last.line === undefined ? undefined : shorten(last.line.slice(0, LONGEST_LINE * 2), LONGEST_LINE);
  const result = met ? "met" : "timeout";
  return wait.outcome({
    exitCode: met ? EXIT.ok : EXIT.timeout,
    json: { subject, target, result, state, elapsed_s: wait.elapsedSeconds, checks, line, status },
    text: `${result.toUpperCase()} ${subject} ${target}: ${state} (${wait.elapsed})${line === undefined ? "" : `\n  ${line}`}`,
  });
};
