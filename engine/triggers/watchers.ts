import type { Automation } from "../automation/automation.ts";
import { type FiringContext, firesForRepos } from "../automation/fires.ts";
import { loadOnChange } from "../automation/follow.ts";
import type { Watcher } from "../automation/trigger-kinds/kind.ts";
import { kindOf, type Trigger } from "../automation/triggers.ts";
import { logFailure, persist } from "../background/chore.ts";
import { enqueueAll } from "../store/queue.ts";

const watch = async (
  context: FiringContext,
  { key, name }: Automation,
  trigger: Trigger,
  signal: AbortSignal,
): Promise<void> => {
  const { registry, directory, sql, bus, clock } = context;
  const { kind } = trigger;
  const fire: Watcher["fire"] = async (payload, options) => {
    // The automation's other keys may have been edited since the watch began.
    const automation = registry.byKey(key);
    if (!automation || signal.aborted) return;
    const fires = await firesForRepos(directory, automation, { kind, name: kind, payload }, options);
    await persist(context, `firing ${name}`, () => sql.write((query) => enqueueAll(query, fires)));
    bus.send("queued", undefined);
  };
  await kindOf(trigger).watch?.(trigger, { fire, clock, signal });
};

/** Keeps one watch going for each trigger whose kind has a `watch`, for as long as that trigger is defined. */
export const startWatchers = (context: FiringContext): void => {
  const running = new Map<string, AbortController>();
  loadOnChange(context, "starting watchers", async () => {
    const gone = new Map(running);
    for (const automation of context.registry.all()) {
      for (const trigger of automation.on.filter((each) => kindOf(each).watch)) {
        const id = JSON.stringify([automation.key, trigger]);
        gone.delete(id);
        if (running.has(id)) continue;
        const stop = new AbortController();
        running.set(id, stop);
        const signal = AbortSignal.any([stop.signal, context.signal]);
        watch(context, automation, trigger, signal).catch((error: unknown) =>
          logFailure({ log: context.log, signal }, `watching for ${automation.name}`, error),
        );
      }
    }
    for (const [id, stop] of gone) if (running.delete(id)) stop.abort();
  });
};
