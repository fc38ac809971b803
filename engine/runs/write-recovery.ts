import { formatAge } from "../../runtime/base/text/duration.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import type { GitHubRequest } from "../../runtime/github/api/exchange.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import { rateLimitOf } from "../../runtime/github/api/rate-limit.ts";
import type { HttpResponse } from "../../runtime/github/api/transport.ts";
import { findOut, SETTLED_AFTER_MS, type WriteFate } from "../../runtime/github/lost-writes/index.ts";
import type { EffectKind, Primitive } from "../../runtime/primitives/declaration.ts";
import { entriesOf } from "../../runtime/routine/log/entries.ts";
import { hasRedactions } from "../../runtime/routine/log/redacted.ts";
import { RunInterrupted } from "../../runtime/routine/log/run-log.ts";
import { type LoggedWrite, writesOf } from "../../runtime/routine/log/views.ts";
import type { GitHubContext } from "../github/access.ts";
import type { Repo } from "../github/repo.ts";
import type { Checkpoint } from "../store/checkpoint.ts";
import { MINUTE_MS } from "../store/entries.ts";
import type { ActiveRun } from "./active-run.ts";
import type { StoredLog } from "./stored-log.ts";

export type SentWrite = Pick<LoggedWrite, "index" | "at">;

interface RecoveredWrite {
  write: number;
  response: HttpResponse;
  outcome?: string;
}

/** A routine's own merge is not sent on readings older than this. */
const STALE_MS = MINUTE_MS;

/** How the reason of a run that was stopped for that begins. */
export const STALE_MERGE = "its merge was not sent";

/** A run that has been cut short this often in a row is not likely to outlast a wait in place. */
const FAILURES_BEFORE_PUT_OFF = 3;

/** It is too early to be sure of a lost write. A routine cannot catch this: its run goes on after `waitMs`. */
export class WriteUnsettled extends TransientError {
  readonly waitMs: number;

  constructor(waitMs: number) {
    super("unreachable", "waiting to see whether GitHub made a write", undefined, { fatal: true });
    this.waitMs = waitMs;
  }
}

const isMerge = ({ url, body = "" }: GitHubRequest): boolean =>
  /\/pulls\/\d+\/merge(-async)?(\?|$)/.test(url) ||
  (url.endsWith("/graphql") && /\b(merge|enqueue)PullRequest\b|\benablePullRequestAutoMerge\b/.test(body));

const isRefusedQuery = (body: unknown): boolean => rateLimitOf(responseOf(200, ""), body, 0) !== undefined;

const responseOf = (status: number, body: unknown): HttpResponse => ({
  status,
  headers: {},
  body: typeof body === "string" ? body : (JSON.stringify(body) ?? ""),
});

/** Settles the writes of the call that a resumed run was in: each is answered from the log, found on GitHub, or sent. */
export class WriteRecovery {
  /** The run's client. It is set before the run's first request. */
  github: GitHub | undefined;
  readonly #parts: GitHubContext;
  readonly #active: ActiveRun;
  readonly #stored: StoredLog;
  readonly #repo: Repo | undefined;
  /** What earlier attempts sent in the call that they did not finish. */
  #earlier: LoggedWrite[];
  #realCalls = 0;
  #decision: Checkpoint["retry"];
  /** When a run that was cut short last read anything. Absent once this attempt has. */
  #lastReadAt: number | undefined;

  constructor(parts: GitHubContext, active: ActiveRun, stored: StoredLog, repo: Repo | undefined) {
    const { log, checkpoint } = stored;
    const settled = log.entries.slice(0, log.entries.findLastIndex(({ kind }) => kind === "call") + 1);
    const lastCall = entriesOf(settled, "call").at(-1);
    this.#parts = parts;
    this.#active = active;
    this.#stored = stored;
    this.#repo = repo;
    this.#earlier = writesOf(log.entries).slice(entriesOf(settled, "write").length);
    this.#decision = checkpoint?.retry;
    const wait = checkpoint?.wait;
    // A sleep is the routine's own choice, so only the time that it overslept counts. Any other wait reads again.
    if (wait) this.#lastReadAt = wait.isAsleep ? wait.wakeAt : undefined;
    else this.#lastReadAt = lastCall && lastCall.at + lastCall.ms;
  }

  /** To be told of each call that is really made. */
  noteCall(effect: EffectKind): void {
    if (this.#stored.log.isReplaying) return;
    if (effect === "read") this.#lastReadAt = undefined;
    if (++this.#realCalls === 1) return;
    this.#earlier = [];
    this.#decision = undefined;
  }

  /** For a write that is not GitHub's, of which nothing can be read back. Gives its result if it is not to be made now. */
  recoverCall({ name, effects }: Primitive, summary: string): { write: number; result: unknown } | undefined {
    const write = this.#earlier.findLast(({ answer }) => answer?.outcome !== "not made");
    if (!write || this.#decide(summary, "the run was stopped while it was under way") === "send") return undefined;
    if (effects.resultIfSkipped !== undefined) return { write: write.index, result: effects.resultIfSkipped };
    throw this.#interrupted(`${name} cannot be skipped, since the routine needs its result`);
  }

  /** Gives the response to a request that was made before. Gives nothing if it is to be sent now. */
  async recoverRequest(request: GitHubRequest, digest: string): Promise<RecoveredWrite | undefined> {
    const write = this.#earlier.findLast((earlier) => earlier.digest === digest);
    this.#earlier = this.#earlier.filter((earlier) => earlier.digest !== digest);
    const recovered = write && (await this.#recover(request, write));
    const ageMs = this.#active.clock.now() - (this.#lastReadAt ?? Infinity);
    if (!recovered && ageMs > STALE_MS && isMerge(request) && this.#decision !== "merge")
      throw new RunInterrupted(
        `${STALE_MERGE}, since the run was held up for ${formatAge(ageMs)} after the routine last read anything`,
        `look at the PR; \`jouet automation retry ${this.#active.run.id}\` then sends it, and \`cancel\` drops it`,
      );
    return recovered;
  }

  /** For an answer that has just been lost. If GitHub cannot be read either, the loss stands. */
  findOutNow(request: GitHubRequest, write: SentWrite): Promise<WriteFate | undefined> {
    return this.#findOut(request, write).catch((error: unknown) => {
      if (error instanceof TransientError) return undefined;
      throw error;
    });
  }

  async #recover(request: GitHubRequest, write: LoggedWrite): Promise<RecoveredWrite | undefined> {
    const { index, answer } = write;
    const status = Number(answer?.outcome);
    // GitHub does nothing with a request that it refuses, and a rate limit comes as a refusal.
    if (answer?.outcome === "not made" || (status >= 300 && status < 500) || isRefusedQuery(answer?.body))
      return undefined;
    if (status < 300) {
      this.#stored.log.lacksSecrets ||= hasRedactions(answer?.body);
      return { write: index, response: responseOf(status, answer?.body) };
    }
    this.#putOffIfUnsettled(write);
    const fate = await this.#findOut(request, write).catch((error: unknown) => {
      // The routine must not get to catch this, and take the write for one that failed.
      throw error instanceof TransientError ? Object.assign(error, { fatal: true }) : error;
    });
    if (fate.kind === "made") return { write: index, response: fate.response };
    if (fate.kind === "not made") {
      this.#stored.log.entries.push({ kind: "answer", write: index, outcome: "not made" });
      return undefined;
    }
    if (this.#decide(write.summary.replace(/ [{["].*/s, ""), fate.why) === "send") return undefined;
    return {
      write: index,
      response: responseOf(200, request.url.endsWith("/graphql") ? { data: {} } : {}),
      outcome: "skipped",
    };
  }

  /** While the service keeps dying, each death during the wait would bring the run nearer to being given up. */
  #putOffIfUnsettled({ at }: SentWrite): void {
    const { run, clock, isServed } = this.#active;
    const ageMs = clock.now() - at;
    if (isServed && run.failure_count >= FAILURES_BEFORE_PUT_OFF && ageMs >= 0 && ageMs < SETTLED_AFTER_MS)
      throw new WriteUnsettled(SETTLED_AFTER_MS - ageMs);
  }

  #findOut(request: GitHubRequest, { index, at }: SentWrite): Promise<WriteFate> {
    const answers = entriesOf(this.#stored.log.entries, "answer").filter(({ write }) => write !== index);
    // These reads are no part of the routine's fixture.
    const github = (this.github as GitHub).with({ observe: () => {} });
    return findOut(
      github,
      { ...request, sentAt: at },
      { ownLogin: () => this.#parts.access.ownLogin(this.#repo), earlierAnswers: answers.map(({ body }) => body) },
    );
  }

  #decide(write: string, why: string): "send" | "skip" {
    if (this.#decision) return this.#decision === "skip" ? "skip" : "send";
    throw this.#interrupted(`it is unknown whether \`${write}\` was done: ${why}`);
  }

  #interrupted(message: string): RunInterrupted {
    const retry = `jouet automation retry ${this.#active.run.id}`;
    return new RunInterrupted(message, `\`${retry}\` sends it and goes on; if it was done, add --skip`);
  }
}
