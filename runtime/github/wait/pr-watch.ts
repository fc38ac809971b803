import { ConditionalReader } from "../api/polled.ts";
import * as is from "../api/shape.ts";
import type { PrTarget } from "../api/target.ts";
import type { PrHost } from "../pr/host.ts";
import { numberOf, readPr } from "../pr/read.ts";
import { isOpen, type Snapshot } from "../pr/snapshot.ts";
import { tallyChecks } from "../pr/tally.ts";

interface WatchOptions {
  /** How long a snapshot is reused while no probe changes. Threads and the merge queue have nothing to probe. */
  maxAgeMs: number;
  /** A commit whose checks are watched in place of the head's. */
  commit?: string | undefined;
}

/** GitHub reports a conflict for a moment after some pushes, so one is believed only once it has lasted this long. */
const CONFIRM_CONFLICT_MS = 10_000;
/** REST can show a change before GraphQL does: the snapshot is read again this soon, and then less and less often. */
const FIRST_REREAD_MS = 5000;
const REREAD_BACKOFF = 4;

/** The REST resources in which a change to a PR, or to a commit's CI, shows. */
export const probePaths = (
  repo: string,
  number: number,
  sha: string,
): Record<"pr" | "checks" | "statuses" | "runs", string> => ({
  pr: `/repos/${repo}/pulls/${number}`,
  checks: `/repos/${repo}/commits/${sha}/check-runs?per_page=100`,
  statuses: `/repos/${repo}/commits/${sha}/status?per_page=100`,
  runs: `/repos/${repo}/actions/runs?head_sha=${sha}&per_page=100`,
});

/**
 * A cache of one PR's snapshot for a wait, kept fresh at little cost. Conditional REST requests only tell that something changed;
 * what changed comes from the same query, and gets the same judgement, as everywhere else.
 */
export class SnapshotPoller {
  readonly #host: PrHost;
  readonly #target: PrTarget;
  readonly #options: WatchOptions;
  readonly #polled = new ConditionalReader();
  readonly #refused = new Set<string>();
  #last: Snapshot | undefined;
  #hasProbeChanged = false;
  #readAt = 0;
  #reuseForMs: number;
  #conflict: { head: string; since: number } | undefined;

  constructor(host: PrHost, target: PrTarget, options: WatchOptions) {
    this.#host = host;
    this.#target = target;
    this.#options = options;
    this.#reuseForMs = options.maxAgeMs;
    this.#conflict = host.checkpoint?.("conflict", () => this.#conflict);
  }

  get hasConfirmedConflict(): boolean {
    return this.#readAt - (this.#conflict?.since ?? Infinity) >= CONFIRM_CONFLICT_MS;
  }

  async read(): Promise<Snapshot> {
    const last = this.#last;
    if (last) await this.#probe(last);
    if (last && !this.#needsReread(last)) return last;

    const pr = await readPr(this.#host, last ? numberOf(last) : this.#target, { commit: this.#options.commit });
    const { maxAgeMs } = this.#options;
    if (JSON.stringify(pr) !== JSON.stringify(last)) this.#reuseForMs = maxAgeMs;
    else
      this.#reuseForMs = this.#hasProbeChanged
        ? FIRST_REREAD_MS
        : Math.min(this.#reuseForMs * REREAD_BACKOFF, maxAgeMs);
    this.#hasProbeChanged = false;
    this.#readAt = this.#host.clock.now();
    const since = this.#conflict?.head === pr.headOid ? this.#conflict.since : this.#readAt;
    this.#conflict = isOpen(pr) && pr.mergeable === "conflicting" ? { head: pr.headOid, since } : undefined;
    this.#last = pr;
    return pr;
  }

  #needsReread(last: Snapshot): boolean {
    const isInFlux = last.ci.isStale || (isOpen(last) && last.mergeable !== "mergeable" && !this.hasConfirmedConflict);
    const isOld = this.#host.clock.now() - this.#readAt >= this.#reuseForMs;
    return this.#hasProbeChanged || isInFlux || isOld || this.#refused.size > 0;
  }

  async #probe(last: Snapshot): Promise<void> {
    const github = await this.#host.github();
    const sha = this.#options.commit ?? last.headOid;
    // While a job runs, its run cannot end without that showing among the checks.
    const hasRunningJob = tallyChecks(last).checks.some(
      ({ kind, conclusion }) => kind === "check" && conclusion === "in_progress",
    );
    const { pr, checks, statuses, runs } = probePaths(last.repo, last.number, sha);
    const paths = [pr, checks, statuses, ...(hasRunningJob ? [] : [runs])];
    for (const path of last.ci.isStale ? [] : paths.filter((path) => !this.#refused.has(path))) {
      const poll = await this.#polled.read(github, path, is.anything);
      if (poll.status === "refused") this.#refused.add(path);
      else this.#hasProbeChanged ||= poll.hasChanged;
    }
  }
}
