import { withAutomationAdmin } from "../engine/admin/admin.ts";
import { runHookAutomations } from "../engine/admin/from-hooks.ts";
import type { SessionMoment } from "../engine/automation/trigger-kinds/hook.ts";
import { messageOf } from "../runtime/base/errors.ts";
import { interruptSignal } from "../runtime/base/process/interrupt.ts";
import { STDOUT, writeRaw } from "../runtime/base/process/streams.ts";
import { runMain } from "./program/process.ts";

/** A line of JSON for the hook that started this process, which may have stopped listening. */
const tell = (text: string): void => writeRaw(STDOUT, `${JSON.stringify(text)}\n`);

runMain(async ([moment, session = ""]) => {
  await withAutomationAdmin({ ...process.env }, (admin) =>
    runHookAutomations(admin, { moment: moment as SessionMoment, ...JSON.parse(session) }, interruptSignal(), tell),
  ).catch((error) => tell(`jouet could not run its automations: ${messageOf(error)}`));
  return 0;
});
