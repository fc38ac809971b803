import { TomlDate } from "smol-toml";
import * as z from "zod/mini";
import { parseTime } from "../../../runtime/base/text/time.ts";
import { triggerKind } from "./kind.ts";
import { readAs } from "./values.ts";

/** Epoch milliseconds, from a string or a TOML date. */
const Instant = readAs((value) => {
  const text = value instanceof TomlDate ? value.toISOString().replace(/\.000\b/, "") : String(value);
  if (/^\d{4}-\d\d-\d\d$/.test(text.trim()))
    throw new Error(`\`${text}\` has no time or zone; write it like ${text.trim()}T09:00:00Z`);
  return parseTime(text);
});

export const at = triggerKind({
  schema: z.strictObject({ at: Instant }),
  flags: { at: { type: "list", placeholder: "TIME", help: "Fire once, at a time like 2027-03-01T09:00:00Z" } },
  label: "one-off",
  describe: ({ at }) => `at ${new Date(at).toISOString().replace(".000", "")}`,
  isOneOff: true,
  timetable: ({ at }) => ({ id: String(at), first: at, after: () => undefined, longestStepBackMs: Infinity }),
});
