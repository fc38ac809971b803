import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../runtime/base/errors.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { DISPOSABLE, Entries, MINUTE_MS } from "./entries.ts";
import { isIntact } from "./integrity.ts";
import type { Sql } from "./sql.ts";

/** What can be wrong with a store. Anyone may read these, so none quotes the database. */
export const TROUBLES = {
  store_corrupt: "the store is corrupt; restore it from a backup",
  store_full: "the store's disk is full or failing",
  store_read_only: "the store is read-only",
  store_unavailable: "the store does not answer",
} as const;
export type Trouble = keyof typeof TROUBLES;

/** SQLite's words for each, and Postgres's. */
const SYMPTOMS: [Trouble, RegExp][] = [
  ["store_corrupt", /malformed|not a database|invalid page|could not read block|corrupt|missing chunk/i],
  ["store_full", /disk is full|disk I\/O error|no space left|could not extend/i],
  ["store_read_only", /read-?only|permission denied/i],
];

const troubleOf = (error: unknown): Trouble =>
  SYMPTOMS.find(([, symptom]) => symptom.test(messageOf(error)))?.[0] ?? "store_unavailable";

/** An answer stands for this long, however often it is asked for. */
const FRESH_MS = 1000;
/** In real time, as the caller's own time-out is. */
const PATIENCE_MS = 3000;
const VERIFY_EVERY_MS = 10 * MINUTE_MS;
/** A corrupt store is looked at again once no statement has met the damage for this long. */
const QUIET_MS = MINUTE_MS;
/** A disk that is nearly full still takes a small write, so after a failure the probe is larger than most webhooks. */
const PROBE_BYTES = { well: 8, suspect: 128 * 1024 };

const probes = new Entries("health probe", is.string, { ...DISPOSABLE, lifeMs: MINUTE_MS });

/** Says whether the store can do its work. It does nothing until it is asked. */
export class StoreHealth {
  readonly #sql: Sql;
  readonly #report: (trouble: Trouble | undefined, why?: string) => void;
  #trouble: Trouble | undefined;
  #look: Promise<Trouble | undefined> | undefined;
  /** Undefined while a look is under way. */
  #lookedAt: number | undefined;
  #seenFailure: Sql["lastFailure"];
  #isCorrupt = false;
  #isVerifying = false;
  /** When the store was last checked for damage, or a statement last met some. */
  #verifiedAt = -Infinity;

  /** `report` is told of each change, with the database's own words. */
  constructor(sql: Sql, report: (trouble: Trouble | undefined, why?: string) => void) {
    this.#sql = sql;
    this.#report = report;
  }

  /** What is wrong, if anything. */
  async check(): Promise<Trouble | undefined> {
    if (!this.#look || (this.#lookedAt !== undefined && this.#hasPassed(FRESH_MS, this.#lookedAt))) {
      this.#lookedAt = undefined;
      this.#look = this.#lookNow().finally(() => {
        this.#lookedAt = this.#sql.clock.now();
      });
    }
    const answered = new AbortController();
    const late = sleep(PATIENCE_MS, "store_unavailable" as const, { signal: answered.signal });
    return Promise.race([this.#look, late]).finally(() => answered.abort());
  }

  /** A clock that is set back must not make an answer stand for longer. */
  #hasPassed(ms: number, since: number): boolean {
    return Math.abs(this.#sql.clock.now() - since) >= ms;
  }

  async #lookNow(): Promise<Trouble | undefined> {
    const { lastFailure } = this.#sql;
    const recent = lastFailure === this.#seenFailure ? undefined : lastFailure;
    const text = randomBytes(PROBE_BYTES[recent || this.#trouble ? "suspect" : "well"]).toString("hex");
    const failure = await this.#sql.write((query) => probes.set(query, "", text)).catch((error: unknown) => error);
    this.#seenFailure = lastFailure;

    const damage = [recent, failure].find((error) => error && troubleOf(error) === "store_corrupt");
    if (damage) {
      this.#isCorrupt = true;
      this.#verifiedAt = this.#sql.clock.now();
    }
    if (!this.#isVerifying && this.#hasPassed(this.#isCorrupt ? QUIET_MS : VERIFY_EVERY_MS, this.#verifiedAt))
      void this.#verify();

    const trouble = this.#isCorrupt ? "store_corrupt" : failure ? troubleOf(failure) : undefined;
    const cause = damage ?? failure;
    if (trouble !== this.#trouble) this.#report(trouble, cause ? messageOf(cause) : undefined);
    this.#trouble = trouble;
    return trouble;
  }

  /** Postgres has no such check for an ordinary user, so there damage counts only while statements meet it. */
  async #verify(): Promise<void> {
    const { file, read, clock } = this.#sql;
    this.#isVerifying = true;
    try {
      this.#isCorrupt = file !== undefined && !(await isIntact(file));
    } catch (error) {
      read.warn(`checking the store for damage failed: ${messageOf(error)}`);
    }
    this.#isVerifying = false;
    this.#verifiedAt = clock.now();
  }
}
