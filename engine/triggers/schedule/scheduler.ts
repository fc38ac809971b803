import TinyQueue from "tinyqueue";
import { brokenIn } from "../../automation/cursors.ts";
import { listableRepos, reposOf } from "../../automation/fires.ts";
import { coalesced, logFailure, persist } from "../../background/chore.ts";
import type { Core } from "../../core.ts";
import { slotCursors } from "../../store/cursors.ts";
import { fireSlot, type Plan } from "./fire.ts";
import { cursorOf, isOneOff, schedulesOf, slotsPassed } from "./slots.ts";

type Parts = Pick<Core, "sql" | "registry" | "directory" | "bus" | "log" | "clock" | "signal">;

interface Waiting {
  plan: Plan;
  slot: number;
  /** Later than the slot after a failure. */
  wakeAt: number;
  failures: number;
}

/** Timers stand still while a laptop sleeps and ignore a clock that is set, so the clock is read this often. */
const LOOK_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

const soonestFirst = (waiting: Waiting[]): TinyQueue<Waiting> => new TinyQueue(waiting, (a, b) => a.wakeAt - b.wakeAt);

/** Fires every `every`, `cron` and `at` from one timer. The store decides; what is kept here only says when to ask it. */
class Scheduler {
  readonly #core: Parts;
  readonly #reload: () => void;
  #plans = new Map<string, Plan>();
  #queue = soonestFirst([]);
  #timer: NodeJS.Timeout | undefined;
  #lastLook = 0;

  constructor(core: Parts) {
    this.#core = core;
    const doing = "reading the schedules";
    this.#reload = coalesced(core, doing, () => persist(core, doing, () => this.#load()));
  }

  start(): void {
    this.#core.registry.on("change", this.#reload);
    this.#core.signal.addEventListener("abort", () => clearTimeout(this.#timer));
    this.#reload();
  }

  #definedPlans(): Map<string, Plan> {
    const plans = new Map<string, Plan>();
    const now = Date.now();
    for (const automation of this.#core.registry.all()) {
      for (const schedule of schedulesOf(automation)) {
        const id = schedule.cursorId;
        plans.set(id, { automation, schedule, knownSince: this.#plans.get(id)?.knownSince ?? now });
      }
    }
    return plans;
  }

  async #load(): Promise<void> {
    const { sql, registry } = this.#core;
    const plans = this.#definedPlans();
    const waiting = await sql.write(async (query) => {
      const isBroken = brokenIn(registry);
      // A one-off that has fired is remembered, or taking it out and putting it back would fire it again.
      const stored = await slotCursors.keepOnly(query, (id) => plans.has(id) || isOneOff(id) || isBroken(id));
      const found: Waiting[] = [];
      for (const [id, plan] of plans) {
        const cursor = cursorOf(plan.schedule, stored.get(id), Date.now());
        if (cursor !== stored.get(id)) await slotCursors.set(query, id, cursor);
        if (cursor.next !== undefined) found.push({ plan, slot: cursor.next, wakeAt: cursor.next, failures: 0 });
      }
      return found;
    });
    this.#plans = plans;
    this.#queue = soonestFirst(waiting);
    this.#arm();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    const waitMs = Math.min((this.#queue.peek()?.wakeAt ?? Infinity) - Date.now(), LOOK_MS);
    if (!this.#core.signal.aborted) this.#timer = setTimeout(() => this.#look(), Math.max(0, waitMs));
  }

  #look(): void {
    const now = Date.now();
    if (now < this.#lastLook) this.#reload();
    this.#lastLook = now;
    while ((this.#queue.peek()?.wakeAt ?? Infinity) <= now) void this.#fire(this.#queue.pop() as Waiting);
    this.#arm();
  }

  /** The cursor stays where it is until the fires are stored, so an outage makes a slot late and never loses it. */
  async #fire({ plan, slot, failures }: Waiting): Promise<void> {
    const { sql, directory, bus } = this.#core;
    try {
      const { repo: patterns } = plan.automation;
      const { repos, errors } = patterns
        ? await listableRepos(directory, patterns)
        : { repos: await reposOf(directory, plan.automation), errors: [] };
      const fired = sql.write((query) => fireSlot(query, plan, slot, repos, errors.length === 0));
      bus.send("queued", undefined);
      const next = await fired;
      if (errors.length > 0 && next === slot) throw errors[0];
      if (next !== undefined) this.#wait({ plan, slot: next, wakeAt: next, failures: 0 });
    } catch (error) {
      logFailure(this.#core, `firing ${plan.automation.name}`, error);
      const now = Date.now();
      // The repositories that can be listed keep to their slots.
      const nextSlot = slot > now ? slot : plan.schedule.after(slotsPassed(plan.schedule, slot, now).last);
      const wakeAt = Math.min(now + Math.min(LOOK_MS * 2 ** failures, LONGEST_RETRY_MS), nextSlot ?? Infinity);
      this.#wait({ plan, slot, wakeAt, failures: failures + 1 });
    }
  }

  #wait(waiting: Waiting): void {
    // The schedules were read again meanwhile, and this one has its place already.
    if (this.#plans.get(waiting.plan.schedule.cursorId) !== waiting.plan) return;
    this.#queue.push(waiting);
    if (this.#queue.peek() === waiting) this.#arm();
  }
}

export const startSchedules = (core: Parts): void => new Scheduler(core).start();
