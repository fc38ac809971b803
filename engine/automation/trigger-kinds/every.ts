import * as z from "zod/mini";
import { formatElapsed } from "../../../runtime/base/text/duration.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { triggerKind } from "./kind.ts";
import { interval } from "./values.ts";

export const every = triggerKind({
  schema: z.strictObject({ every: interval(30) }),
  flags: { every: { type: "list", placeholder: "INTERVAL", help: "Fire on an interval of 30s or more" } },
  label: "interval",
  describe: ({ every: ms }) => `every ${formatElapsed(ms)}`,
  timetable: ({ every: ms }) => ({
    id: String(ms),
    after: (time) => time + ms,
    passed(first, now) {
      const more = Math.floor((now - first) / ms);
      return { count: 1 + more, last: first + more * ms };
    },
    longestStepBackMs: MINUTE_MS,
    exported: { form: "interval", ms },
  }),
});
