import { redactText } from "../../runtime/base/text/redact.ts";
import { shorten } from "../../runtime/base/text/words.ts";
import type { GitHubRequest } from "../../runtime/github/api/exchange.ts";
import { type Args, effectOf, type Primitive } from "../../runtime/primitives/declaration.ts";
import type { GitHubContext } from "../github/access.ts";
import type { WritePacer } from "../github/pacer.ts";
import type { Repo } from "../github/repo.ts";
import { journalOutcome, journalWrite } from "../store/journal.ts";
import { extendLease } from "../store/leases.ts";
import { tryLock, unlock } from "../store/locks.ts";
import { recordOwnWrite } from "../triggers/intake/loop-depth.ts";
import type { ActiveRun } from "./active-run.ts";

const LOCK_POLL_MS = 100;

/** Stands between a run and each of its writes: paced, journalled, and sent only while the run holds its lease. */
export class WriteGuard {
  readonly #parts: GitHubContext;
  readonly #active: ActiveRun;
  readonly #pacer: WritePacer;
  #hasTurn = false;

  constructor(parts: GitHubContext, active: ActiveRun, repo: Repo | undefined) {
    this.#parts = parts;
    this.#active = active;
    this.#pacer = parts.access.pacer(repo);
  }

  /** Journals a call that must happen only once. GitHub's writes are journalled request by request, in `beforeWrite`. */
  async aroundCall<T>(primitive: Primitive, args: Args, call: () => Promise<T>): Promise<T> {
    if (effectOf(primitive, args) !== "once" || primitive.capability === "github.write") return call();
    const noteOutcome = await this.#journal(`${primitive.name} ${args.task ?? args.method ?? ""}`.trimEnd());
    return call().finally(() => noteOutcome("ended"));
  }

  /** Resolves once the entry is on disk, with a function that records the write's outcome. */
  async #journal(entry: string, url?: string): Promise<(outcome: string) => void> {
    const { sql, settings } = this.#parts;
    const { run, signal } = this.#active;
    signal.throwIfAborted();
    const id = await sql.write(async (query) => {
      // Extending the lease makes sure that the write is over before another run can start in this lane.
      if (signal.aborted || !(await extendLease(query, run, settings.leaseMs))) return undefined;
      if (url) await recordOwnWrite(query, url, run);
      return journalWrite(query, run.seq, shorten(redactText(entry.slice(0, 2000), this.#parts.settings.secrets), 500));
    });
    if (id === undefined) this.#active.cancel("lease", "the run's lease was lost");
    signal.throwIfAborted();
    this.#active.hasWritten = true;
    // If this is lost, the write only reads as unanswered.
    return (outcome) => void sql.write((query) => journalOutcome(query, id ?? 0, outcome)).catch(() => {});
  }

  readonly beforeWrite = async ({ method, url, body = "" }: GitHubRequest): Promise<(outcome: string) => void> => {
    if (!this.#hasTurn) await this.#pacer.waitForTurn(method, this.#active.sleep);
    this.#hasTurn = false;
    return this.#journal(`${method} ${url.replace(this.#parts.access.endpoints.rest, "")} ${body}`.trimEnd(), url);
  };

  /** Runs `work` under a lock. The turn to write is taken first, so no pause comes between a judgement and its merge. */
  readonly exclusive = async <T>(key: string, work: () => Promise<T>): Promise<T> => {
    const { sql } = this.#parts;
    const { run, sleep } = this.#active;
    const take = async (): Promise<void> => {
      do await sleep(LOCK_POLL_MS);
      while (!(await tryLock(sql, key, run)));
    };
    if (!(await tryLock(sql, key, run))) await this.#active.waiting(take());
    try {
      await this.#pacer.waitForTurn("PUT", sleep);
      this.#hasTurn = true;
      return await work();
    } finally {
      this.#hasTurn = false;
      // If this fails, the lock is released when the run ends.
      await unlock(sql, key, run).catch(() => {});
    }
  };
}
