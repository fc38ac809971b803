import pLimit from "p-limit";
import { messageOf } from "../../../runtime/base/errors.ts";
import { TransientError } from "../../../runtime/github/api/failures.ts";
import { type Automation, fitsRepo } from "../../automation/automation.ts";
import { brokenIn } from "../../automation/broken.ts";
import { listableRepos } from "../../automation/fires.ts";
import { loadOnChange } from "../../automation/follow.ts";
import { polledTriggers } from "../../automation/triggers.ts";
import { logFailure, repeat } from "../../background/chore.ts";
import { type PollCursor, pollCursors } from "../../store/cursors.ts";
import { type PollContext, pollRepository } from "./poll-repository.ts";

/** One automation's triggers for one event. */
interface PolledEvent {
  automation: Automation;
  event: string;
  everyMs: number;
}

/** How the polling of one event has gone in this process. */
interface PollState {
  lastAt: number;
  notBefore: number;
  isBusy: boolean;
  /** The errors of the last round, so that one that persists is logged only once. */
  failures: Set<string>;
}

const TICK_MS = 250;
/** GitHub asks for requests one after another, and not in bursts. */
const MOST_POLLS_AT_ONCE = 4;

const polledEventsOf = (automations: Automation[]): Map<string, PolledEvent> => {
  const polledEvents = new Map<string, PolledEvent>();
  for (const automation of automations) {
    for (const { github: event, poll } of polledTriggers(automation)) {
      const id = `${automation.key} ${event}`;
      polledEvents.set(id, { automation, event, everyMs: Math.min(poll, polledEvents.get(id)?.everyMs ?? Infinity) });
    }
  }
  return polledEvents;
};

/** Asks GitHub for the events of the triggers that have `poll`. */
class Poller {
  readonly #context: PollContext;
  readonly #limit = pLimit(MOST_POLLS_AT_ONCE);
  readonly #states = new Map<string, PollState>();
  #polledEvents = new Map<string, PolledEvent>();

  constructor(context: PollContext) {
    this.#context = context;
    loadOnChange(context, "reading the polled triggers", () => this.#load());
    repeat(context, TICK_MS, () => this.#tick());
  }

  #tick(): void {
    for (const [id, polled] of this.#polledEvents) void this.#roundIfDue(id, polled);
  }

  async #load(): Promise<void> {
    const { sql, registry } = this.#context;
    const polledEvents = polledEventsOf(registry.all());
    const isWanted = (id: string, { repo }: PollCursor): boolean => {
      const automation = polledEvents.get(id.split(" ", 2).join(" "))?.automation;
      return automation !== undefined && (!repo || !automation.repo || fitsRepo(automation.repo, repo));
    };
    await sql.write(async (query) => {
      const isBroken = brokenIn(registry);
      const stored = await pollCursors.keepOnly(query, (id, cursor) => isWanted(id, cursor) || isBroken(id));
      for (const id of polledEvents.keys())
        if (!stored.has(id)) await pollCursors.set(query, id, { version: 0, since: query.clock.now() });
    });
    this.#polledEvents = polledEvents;
    for (const id of this.#states.keys()) if (!polledEvents.has(id)) this.#states.delete(id);
    this.#tick();
  }

  async #roundIfDue(id: string, polled: PolledEvent): Promise<void> {
    const state = this.#states.get(id) ?? { lastAt: -Infinity, notBefore: 0, isBusy: false, failures: new Set() };
    this.#states.set(id, state);
    const now = this.#context.clock.now();
    // After the clock is put back, polling must not stall until it has caught up.
    const wasPutBack = now < state.lastAt;
    if (state.isBusy || (!wasPutBack && now < Math.max(state.lastAt + polled.everyMs, state.notBefore))) return;
    state.isBusy = true;
    state.lastAt = now;
    state.notBefore = now;
    const errors = await this.#round(id, polled).catch((error: unknown) => [error]);
    for (const error of errors) {
      if (!state.failures.has(messageOf(error)))
        logFailure(this.#context, `polling ${polled.event} for ${polled.automation.name}`, error);
      if (error instanceof TransientError && error.retryAt) state.notBefore = error.retryAt;
    }
    state.failures = new Set(errors.map(messageOf));
    state.isBusy = false;
  }

  /** Polls each repository, and gives the errors. A repository that fails keeps its cursor and delays no other. */
  async #round(id: string, { automation, event }: PolledEvent): Promise<unknown[]> {
    const context = this.#context;
    const { sql, directory } = context;
    const { since } = (await pollCursors.get(sql.read, id)) ?? {};
    const { repos, errors } = await listableRepos(directory, automation.repo ?? []);
    const isListed = errors.length === 0;
    for (const given of automation.home ? [automation.home] : repos) {
      try {
        const repo = typeof given === "string" ? await directory.locate(given) : given;
        await this.#limit(() =>
          pollRepository(context, { automation, event, repo, since: since ?? context.clock.now() }),
        );
      } catch (error) {
        errors.push(error);
        if (context.signal.aborted || (error instanceof TransientError && error.kind !== "outage")) break;
      }
    }
    // Once every repository has a cursor, `since` is dropped, so that one that turns up later does not fire for its past.
    const isComplete = isListed && !errors.some((error) => error instanceof TransientError) && !context.signal.aborted;
    if (since !== undefined && isComplete && context.registry.byKey(automation.key) === automation)
      await sql.write((query) => pollCursors.set(query, id, { version: 1 }));
    return errors;
  }
}

export const startPolling = (context: PollContext): void => void new Poller(context);
