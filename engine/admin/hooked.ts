import { messageOf } from "../../runtime/base/errors.ts";
import { type SessionAt, takeEnded } from "../../runtime/workspace/ledger/ended.ts";
import type { Automation } from "../automation/automation.ts";
import { fireOf, reposOf } from "../automation/fires.ts";
import { resolveFolder } from "../automation/local-routine.ts";
import { workTreeAt } from "../automation/session.ts";
import type { SessionMoment } from "../automation/trigger-kinds/hook.ts";
import { type TriggerOf, triggersOf } from "../automation/triggers.ts";
import type { Core } from "../core.ts";
import { controls, holdOf } from "../store/controls.ts";
import { DAY_MS } from "../store/entries.ts";
import type { RunView } from "../store/history.ts";
import { enqueue, type Fire, hasFired } from "../store/queue.ts";
import type { Query } from "../store/sql.ts";
import { runHere } from "./by-hand.ts";
import type { Desk } from "./desk.ts";

/** A moment that an agent's session has come to. */
export interface Occasion extends SessionAt {
  moment: SessionMoment;
  text?: string;
  /** Why its fires are only recorded. */
  skip?: string | undefined;
}

const KEPT_DAYS = 7;
/** A script can end sessions by the hundred, and each run may call a model. */
const MOST_ENDED = 5;
/** Claude Code takes 10,000 from a hook. */
const MOST_TOLD_CHARACTERS = 4000;

const endedBefore = ({ registry }: Desk, now: number): Occasion[] =>
  takeEnded(registry.env).map((ended, index, all) => {
    const expired = now - ended.at > KEPT_DAYS * DAY_MS && `no session started within ${KEPT_DAYS} days of its end`;
    const crowded = all.length - index > MOST_ENDED && `${MOST_ENDED} later sessions ended before one started`;
    return { ...ended, moment: "session_shutdown", skip: expired || crowded || undefined };
  });

/** An automation with a `cwd` is about that work tree, and takes no notice of sessions elsewhere. */
const concerns = ({ registry }: Desk, { cwd }: Automation, occasion: Occasion): boolean => {
  if (!cwd) return true;
  const root = workTreeAt(resolveFolder(registry, cwd))?.root;
  return root !== undefined && root === workTreeAt(occasion.cwd)?.root;
};

const onceKey = ({ hook, once }: TriggerOf<"hook">, { session, at }: Occasion): string | undefined => {
  const period = once === "daily" ? new Date(at).toDateString() : once && session;
  return period && `${hook} ${once} ${period}`;
};

const firesOf = async (desk: Desk, { directory }: Core, occasion: Occasion): Promise<Fire[]> => {
  const { moment, session, cwd, text, skip } = occasion;
  const fires: Fire[] = [];
  for (const automation of desk.registry.all()) {
    const trigger = triggersOf(automation, "hook").find(({ hook }) => hook === moment);
    if (!trigger || !concerns(desk, automation, occasion)) continue;
    const event = { kind: "hook", name: moment, payload: { session, cwd }, text };
    // Turns can end faster than their runs do, and those in one work tree all ask for the same.
    const collapses = moment === "agent_end" && automation.cwd !== undefined;
    const more = { once: onceKey(trigger, occasion), collapses, skip };
    try {
      for (const repo of await reposOf(directory, automation)) fires.push(fireOf(automation, { ...event, repo }, more));
    } catch (error) {
      fires.push(fireOf(automation, event, { skip: messageOf(error) }));
    }
  }
  return fires;
};

/** A fire that is skipped does not use up its `once`. */
const enqueueNew = async (query: Query, fires: Fire[]): Promise<string[]> => {
  const ids: string[] = [];
  for (const fire of fires) {
    if (await hasFired(query, fire)) continue;
    const { key, max_runs = null, max_runs_per_day = null } = fire.automation;
    const skip =
      fire.skip ?? holdOf((await controls.get(query, key)) ?? {}, { max_runs, max_runs_per_day }, query.clock.now());
    ids.push(await enqueue(query, skip ? { ...fire, skip, once: undefined } : fire));
  }
  return ids;
};

const toldOf = ({ automation, status, output, reason }: RunView): string | undefined => {
  const text = output?.trim() || (status !== "skipped" && reason);
  if (!text || text === "[~]") return undefined;
  const rest =
    text.length > MOST_TOLD_CHARACTERS ? `\n(cut short; \`jouet automation runs ${automation} --json\`)` : "";
  return `Output of the jouet automation ${automation} (${status}):\n${text.slice(0, MOST_TOLD_CHARACTERS)}${rest}`;
};

/** Runs the automations that wait for this moment, and at a start those that earlier sessions' ends left. */
export const runHooked = (
  desk: Desk,
  occasion: Occasion,
  interrupt: AbortSignal,
  tell: (text: string) => void,
): Promise<void> =>
  runHere(desk, desk.registry.env, interrupt, {
    async queue(core) {
      // The store's turn is also the files', so that of two sessions that start at once only one gets each.
      const ended =
        occasion.moment === "session_start" ? await desk.sql.write(async () => endedBefore(desk, occasion.at)) : [];
      const fires = await Promise.all([occasion, ...ended].map((each) => firesOf(desk, core, each)));
      return desk.sql.write((query) => enqueueNew(query, fires.flat()));
    },
    async follow(ids, see) {
      const report = async (id: string): Promise<void> => {
        const text = toldOf(await see(id));
        if (text) tell(text);
      };
      await Promise.all(ids.map(report));
    },
  });
