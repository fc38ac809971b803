import type { AutomationAdmin } from "../../engine/admin/admin.ts";
import { replayRun } from "../../engine/admin/replay.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { interruptSignal } from "../../runtime/base/process/interrupt.ts";
import { prepareFixture, saveFixture } from "./record.ts";

/** `jouet automation replay RUN [--save FILE]`. */
export const replayCommand = async (admin: AutomationAdmin, id: string, path: string | undefined): Promise<Outcome> => {
  const { outcome, setup, fixture, ...run } = await replayRun(admin, id, interruptSignal());
  if (path === undefined) return outcome;
  await prepareFixture(path);
  const { example, notes } = await saveFixture(setup, run, { path, text: fixture });
  return {
    ...outcome,
    json: { ...outcome.json, saved: path, example },
    text: [outcome.text, ...notes].filter(Boolean).join("\n"),
  };
};
