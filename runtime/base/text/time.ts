import { JouetError } from "../errors.ts";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** Epoch milliseconds. A date alone is midnight UTC; a time without a zone could be anywhere's, so it is refused. */
export const parseTime = (text: string): number => {
  const [, date, time, zone] = text.trim().toUpperCase().match(ISO) ?? [];
  if (time && !zone)
    throw new JouetError("usage", `\`${text}\` has no time zone; end it with Z or an offset such as +01:00`);
  const offset = zone?.replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours, minutes = "00") => `${hours}:${minutes}`) ?? "Z";
  const ms = Date.parse(`${date}T${time ?? "00:00"}${offset}`);
  // Date.parse reads 30 February as 2 March.
  if (!Number.isNaN(ms) && new Date(`${date}`).toISOString().startsWith(`${date}`)) return ms;
  throw new JouetError("usage", `\`${text}\` is not a time; write it like 2027-01-31T09:00:00Z`);
};
