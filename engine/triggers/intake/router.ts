import { setTimeout as sleep } from "node:timers/promises";
import { Cache } from "../../../runtime/base/cache.ts";
import { isTable } from "../../../runtime/base/collections.ts";
import { JouetError, messageOf } from "../../../runtime/base/errors.ts";
import { RateWindow } from "../../../runtime/base/rate.ts";
import { splitRepo } from "../../../runtime/github/api/target.ts";
import { coalesced, persist } from "../../background/chore.ts";
import type { Core } from "../../core.ts";
import type { Repo } from "../../github/repo.ts";
import {
  changesVerdict,
  commitOf,
  isPushToDefault,
  pushedBranch,
  repoOf,
  type WebhookPayload,
} from "../../github/webhook-payload.ts";
import { postpone, settle, type Taken, take } from "../../store/inbox.ts";
import { enqueueAll, type Fire } from "../../store/queue.ts";
import { checkDefinitions } from "./definitions-check.ts";
import { automationsFor, firesOf } from "./match.ts";
import { noteMergeGroup } from "./merge-group.ts";

const MOST_AT_ONCE = 256;
/** Few enough that no webhook waits long for its answer behind them. */
const MOST_IN_A_TURN = 32;
/** This many answers from one commit say that webhooks are queueing. GitHub gives each ten seconds and never retries. */
const RUSH = { answers: 8, withinMs: 3, lastsMs: 50 };
const LONGEST_YIELD_MS = 250;
/** Past this, a repository's deliveries go back to the inbox for a moment, and leave room for the others'. */
const MOST_OF_ONE_REPO = 128;
const CROWDED_MS = 250;
const API_LAG_MS = 3000;
const UNLISTED_TRIES = 2;
const LONGEST_RETRY_MS = 300_000;
/** About three days of tries, which is as long as GitHub itself would keep it. */
const MOST_TRIES = 900;

/** How often the log says that it drops one owner's deliveries. */
const DROP_NOTICE_MS = 3_600_000;

const INSTALLATION_EVENTS = ["installation", "installation_repositories", "installation_target", "repository"];

const parse = ({ body }: Taken): WebhookPayload | undefined => {
  try {
    const text = body.toString();
    // A repository's own webhook sends a form unless told otherwise.
    const payload: unknown = JSON.parse(
      text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text,
    );
    return isTable(payload) ? payload : undefined;
  } catch {
    return undefined;
  }
};

/** Turns stored webhooks into queued runs. One leaves the inbox only in the transaction that queues its fires. */
export class DeliveryRouter {
  readonly #core: Core;
  /** Each repository's deliveries are matched in order, so that their runs are queued in order. */
  readonly #lines = new Map<number | undefined, { last: Promise<unknown>; length: number }>();
  #underWay = 0;
  readonly #answers = new RateWindow(RUSH.answers, RUSH.withinMs);
  #rushEndsAt = 0;
  readonly #dropNotices = new Cache<void>(DROP_NOTICE_MS);

  /** Looks for work. */
  readonly kick: () => void;

  constructor(core: Core) {
    this.#core = core;
    this.kick = coalesced(core, "reading the inbox", async () => {
      await this.#yieldToListener();
      const room = Math.min(MOST_AT_ONCE - this.#underWay, MOST_IN_A_TURN);
      const taken = room > 0 ? await take(core.sql, room, core.settings.leaseMs) : [];
      for (const delivery of taken) void this.#route(delivery);
      if (taken.length === MOST_IN_A_TURN) this.kick();
    });
  }

  /** Told of each webhook that is answered. */
  readonly hear = (): void => {
    const now = performance.now();
    this.#answers.add(now);
    if (this.#answers.waitMs(now) > 0) this.#rushEndsAt = now + RUSH.lastsMs;
    this.kick();
  };

  /** What is stored can wait a moment, and what is not yet cannot. */
  async #yieldToListener(): Promise<void> {
    const latest = performance.now() + LONGEST_YIELD_MS;
    const leftMs = (): number => Math.min(this.#rushEndsAt, latest) - performance.now();
    while (leftMs() > 0) await sleep(leftMs());
  }

  async #route(delivery: Taken): Promise<void> {
    const { sql, log, signal } = this.#core;
    this.#underWay++;
    try {
      await this.#settle(delivery);
    } catch (error) {
      if (signal.aborted) return;
      const isHopeless = delivery.tries >= MOST_TRIES;
      const details = {
        delivery: delivery.guid,
        event: delivery.event,
        ...(!(error instanceof JouetError) && { err: error }),
      };
      log[isHopeless ? "error" : "warn"](
        details,
        `${isHopeless ? "gave up on a delivery" : "will try a delivery again"}: ${messageOf(error)}`,
      );
      const retryMs = Math.min(1000 * 2 ** delivery.tries, LONGEST_RETRY_MS);
      await persist(this.#core, `putting off delivery ${delivery.guid}`, () =>
        isHopeless
          ? sql.write((query) => settle(query, delivery))
          : postpone(sql, { ...delivery, tries: delivery.tries + 1 }, retryMs),
      );
    } finally {
      this.#underWay--;
      this.kick();
    }
  }

  async #settle(delivery: Taken): Promise<void> {
    const core = this.#core;
    const { event: name } = delivery;
    const payload = parse(delivery) ?? {};
    const named = repoOf(payload);
    if ((this.#lines.get(named?.id)?.length ?? 0) >= MOST_OF_ONE_REPO) return postpone(core.sql, delivery, CROWDED_MS);

    const { repo, fires } = await this.#inLine(named?.id, () => this.#match(delivery, payload, named));
    if (repo && name === "pull_request") await checkDefinitions(core, repo, payload);
    const settled = core.sql.write(async (query) => {
      if (!(await settle(query, delivery))) return;
      await enqueueAll(query, fires);
      if (repo && name === "merge_group") await noteMergeGroup(query, repo, payload, fires);
    });
    if (fires.length > 0) core.bus.send("queued", undefined);
    await settled;
  }

  async #match(
    { event: name, tries }: Taken,
    payload: WebhookPayload,
    named: Repo | undefined,
  ): Promise<{ repo?: Repo; fires: Fire[] }> {
    const core = this.#core;
    if (INSTALLATION_EVENTS.includes(name)) core.bus.send("installations", undefined);
    const isGone = name === "repository" && payload.action === "deleted";
    const repo = named && !isGone ? await core.directory.confirm(named) : undefined;
    // A new installation's first webhooks can come before GitHub lists it.
    if (named && !isGone && !repo && tries < UNLISTED_TRIES)
      throw new JouetError("remote", `the App is not installed on ${named.name}`);
    if (named && !isGone && !repo) await this.#noteDrop(named.name, "the App is not installed there");
    if (!repo) return { fires: [] };
    if (!(await core.access.serves(repo.name)) && (await automationsFor(core, repo)).length === 0) {
      const { owner } = splitRepo(repo.name);
      await this.#noteDrop(owner, `that owner is not served; \`--owner ${owner}\` or JOUET_OWNERS would serve it`);
    }
    this.#tellOfChange(name, payload, repo);
    const fires = await firesOf(core, { name, payload, repo, isPolled: false });
    // The API can be behind its own webhook, and what was just read is kept for minutes.
    const read = isPushToDefault(name, payload) ? core.registry.repository(repo.id)?.commit : undefined;
    if (read && read !== payload.after) setTimeout(() => core.bus.send("repository", repo), API_LAG_MS).unref();
    return { repo, fires };
  }

  #noteDrop(source: string, why: string): Promise<void> {
    return this.#dropNotices.get(source, async () => this.#core.log.warn(`dropping deliveries from ${source}: ${why}`));
  }

  #tellOfChange(name: string, payload: WebhookPayload, repo: Repo): void {
    const { bus, prs } = this.#core;
    const base = pushedBranch(name, payload);
    if (name === "pull_request") prs.forget(repo);
    if (name === "repository" || isPushToDefault(name, payload)) bus.send("repository", repo);
    if (base || changesVerdict(name, payload) || name === "merge_group") {
      bus.send("wake", { repo: repo.name, number: payload.pull_request?.number, commit: commitOf(payload), base });
    }
  }

  async #inLine<T>(key: number | undefined, work: () => Promise<T>): Promise<T> {
    const line = this.#lines.get(key) ?? { last: Promise.resolve(), length: 0 };
    const result = line.last.then(work);
    line.last = result.catch(() => {});
    line.length++;
    this.#lines.set(key, line);
    try {
      return await result;
    } finally {
      if (--line.length === 0) this.#lines.delete(key);
    }
  }
}
