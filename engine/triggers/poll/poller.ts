import pLimit from "p-limit";
import { messageOf } from "../../../runtime/base/errors.ts";
import { TransientError } from "../../../runtime/github/api/failures.ts";
import { type Automation, fitsRepo } from "../../automation/automation.ts";
import { brokenIn } from "../../automation/cursors.ts";
import { listableRepos } from "../../automation/fires.ts";
import { polledTriggers } from "../../automation/triggers.ts";
import { coalesced, logFailure, persist, repeat } from "../../background/chore.ts";
import type { Core } from "../../core.ts";
import { type PollCursor, pollCursors } from "../../store/cursors.ts";
import { lookAt } from "./look.ts";

/** One automation's triggers for one event. */
interface Watch {
  automation: Automation;
  event: string;
  everyMs: number;
}

/** What this process knows of a watch's rounds. Its times are of a clock that is never set. */
interface Rounds {
  lastAt: number;
  notBefore: number;
  isBusy: boolean;
  /** So that one that stays is logged once. */
  failures: Set<string>;
}

const TICK_MS = 250;
/** GitHub asks for requests one after another, and not in bursts. */
const MOST_LOOKS_AT_ONCE = 4;

const watchesOf = (automations: Automation[]): Map<string, Watch> => {
  const watches = new Map<string, Watch>();
  for (const automation of automations) {
    for (const { github: event, poll } of polledTriggers(automation)) {
      const id = `${automation.key} ${event}`;
      watches.set(id, { automation, event, everyMs: Math.min(poll, watches.get(id)?.everyMs ?? Infinity) });
    }
  }
  return watches;
};

/** Asks GitHub for the events of the triggers that have `poll`. */
class Poller {
  readonly #core: Core;
  readonly #limit = pLimit(MOST_LOOKS_AT_ONCE);
  readonly #rounds = new Map<string, Rounds>();
  #watches = new Map<string, Watch>();

  constructor(core: Core) {
    this.#core = core;
  }

  start(): void {
    const core = this.#core;
    const doing = "reading the polled triggers";
    const reload = coalesced(core, doing, () => persist(core, doing, () => this.#load()));
    core.registry.on("change", reload);
    reload();
    repeat(core, TICK_MS, () => this.#tick());
  }

  #tick(): void {
    for (const [id, watch] of this.#watches) void this.#roundIfDue(id, watch);
  }

  async #load(): Promise<void> {
    const { sql, registry } = this.#core;
    const watches = watchesOf(registry.all());
    const isWanted = (id: string, { repo }: PollCursor): boolean => {
      const automation = watches.get(id.split(" ", 2).join(" "))?.automation;
      return automation !== undefined && (!repo || !automation.repo || fitsRepo(automation.repo, repo));
    };
    await sql.write(async (query) => {
      const isBroken = brokenIn(registry);
      const stored = await pollCursors.keepOnly(query, (id, cursor) => isWanted(id, cursor) || isBroken(id));
      for (const id of watches.keys())
        if (!stored.has(id)) await pollCursors.set(query, id, { version: 0, since: Date.now() });
    });
    this.#watches = watches;
    for (const id of this.#rounds.keys()) if (!watches.has(id)) this.#rounds.delete(id);
    this.#tick();
  }

  async #roundIfDue(id: string, watch: Watch): Promise<void> {
    const rounds = this.#rounds.get(id) ?? { lastAt: -Infinity, notBefore: 0, isBusy: false, failures: new Set() };
    this.#rounds.set(id, rounds);
    const now = performance.now();
    if (rounds.isBusy || now < Math.max(rounds.lastAt + watch.everyMs, rounds.notBefore)) return;
    rounds.isBusy = true;
    rounds.lastAt = now;
    const errors = await this.#round(id, watch).catch((error: unknown) => [error]);
    for (const error of errors) {
      if (!rounds.failures.has(messageOf(error)))
        logFailure(this.#core, `polling ${watch.event} for ${watch.automation.name}`, error);
      if (error instanceof TransientError && error.retryAt)
        rounds.notBefore = performance.now() + error.retryAt - Date.now();
    }
    rounds.failures = new Set(errors.map(messageOf));
    rounds.isBusy = false;
  }

  /** Looks at each repository, and gives what went wrong. One that fails keeps its cursor and holds up no other. */
  async #round(id: string, { automation, event }: Watch): Promise<unknown[]> {
    const core = this.#core;
    const { sql, directory } = core;
    const { since } = (await pollCursors.get(sql.read, id)) ?? {};
    const { repos, errors } = await listableRepos(directory, automation.repo ?? []);
    const isListed = errors.length === 0;
    for (const given of automation.home ? [automation.home] : repos) {
      try {
        const repo = typeof given === "string" ? await directory.locate(given) : given;
        await this.#limit(() => lookAt(core, { automation, event, repo, since: since ?? Date.now() }));
      } catch (error) {
        errors.push(error);
        if (core.signal.aborted || (error instanceof TransientError && error.kind !== "outage")) break;
      }
    }
    // A repository that turns up later starts from then.
    const isWhole = isListed && !errors.some((error) => error instanceof TransientError) && !core.signal.aborted;
    if (since !== undefined && isWhole && core.registry.byKey(automation.key) === automation)
      await sql.write((query) => pollCursors.set(query, id, { version: 1 }));
    return errors;
  }
}

export const startPolling = (core: Core): void => new Poller(core).start();
