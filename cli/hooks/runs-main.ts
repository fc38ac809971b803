import { messageOf } from "../../runtime/errors.ts";
import { interruptSignal } from "../../runtime/process/interrupt.ts";
import type { Moment } from "../../service/automation/triggers.ts";
import { withDesk } from "../../service/control/desk.ts";
import { runHooked } from "../../service/control/hooked.ts";
import { start } from "../process.ts";
import { STDOUT, writeRaw } from "../streams.ts";

/** A line of JSON for the hook that started this process, which may have stopped listening. */
const tell = (text: string): void => writeRaw(STDOUT, `${JSON.stringify(text)}\n`);

start(async ([moment, session = ""]) => {
  await withDesk({ ...process.env }, (desk) =>
    runHooked(desk, { moment: moment as Moment, ...JSON.parse(session) }, interruptSignal(), tell),
  ).catch((error) => tell(`jouet could not run its automations: ${messageOf(error)}`));
  return 0;
});
