import { redactText } from "../../runtime/base/text/redact.ts";
import { shorten } from "../../runtime/base/text/words.ts";
import type { GitHubRequest } from "../../runtime/github/api/exchange.ts";
import type { Core } from "../core.ts";
import type { Pacer } from "../github/pacer.ts";
import { extend } from "../store/leases.ts";
import { tryLock, unlock } from "../store/locks.ts";
import { storable } from "../store/run-row.ts";
import { recordOwnWrite } from "../triggers/intake/loop-depth.ts";
import type { Live } from "./live.ts";

const LOCK_POLL_MS = 100;

/** Stands between a run and each of its writes: paced, journalled, and sent only while the run holds its lease. */
export class WriteGuard {
  readonly #core: Core;
  readonly #live: Live;
  readonly #pacer: Pacer;
  #hasTurn = false;

  constructor(core: Core, live: Live, pacer: Pacer) {
    this.#core = core;
    this.#live = live;
    this.#pacer = pacer;
  }

  get hasWritten(): boolean {
    return this.#live.hasWritten;
  }

  /** Resolves once the entry is on disk, with the way to note what came of it. */
  async journal(entry: string, url?: string): Promise<(outcome: string) => void> {
    const { sql, settings } = this.#core;
    const { run, signal } = this.#live;
    signal.throwIfAborted();
    const id = await sql.write(async (query) => {
      // With a whole lease ahead, the write is over before anyone else can start in its lane.
      if (signal.aborted || !(await extend(query, run, settings.leaseMs))) return undefined;
      if (url) await recordOwnWrite(query, url, run);
      const text = storable(shorten(redactText(entry.slice(0, 2000), this.#core.settings.secrets), 500));
      return (
        await query<{ id: number }>(
          "INSERT INTO writes (seq, at, entry) VALUES (?, ?, ?) RETURNING id",
          run.seq,
          Date.now(),
          text,
        )
      )[0]?.id;
    });
    if (id === undefined) this.#live.cut("lease", "the run's lease was lost");
    signal.throwIfAborted();
    this.#live.hasWritten = true;
    // If this is lost, the write only reads as unanswered.
    return (outcome) =>
      void sql.write((query) => query("UPDATE writes SET outcome = ? WHERE id = ?", outcome, id ?? 0)).catch(() => {});
  }

  readonly beforeWrite = async ({ method, url, body = "" }: GitHubRequest): Promise<(outcome: string) => void> => {
    if (!this.#hasTurn) await this.#pacer.turn(method, this.#live.sleep);
    this.#hasTurn = false;
    return this.journal(`${method} ${url.replace(this.#core.access.endpoints.rest, "")} ${body}`.trimEnd(), url);
  };

  /** The turn to write is taken first, so that no pause comes between a last judgement and its merge. */
  readonly exclusive = async <T>(key: string, work: () => Promise<T>): Promise<T> => {
    const { sql } = this.#core;
    const { run, sleep } = this.#live;
    const take = async (): Promise<void> => {
      do await sleep(LOCK_POLL_MS);
      while (!(await tryLock(sql, key, run)));
    };
    if (!(await tryLock(sql, key, run))) await this.#live.waiting(take());
    try {
      await this.#pacer.turn("PUT", sleep);
      this.#hasTurn = true;
      return await work();
    } finally {
      this.#hasTurn = false;
      // It ends with the run at the latest.
      await unlock(sql, key, run).catch(() => {});
    }
  };
}
