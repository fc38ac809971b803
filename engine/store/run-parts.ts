import * as is from "../../runtime/github/api/shape.ts";
import { Checkpoint } from "./checkpoint.ts";
import { decode, type Encoded, type Format, type Infer, UnreadableValueError } from "./format.ts";
import type { RunRow } from "./run-row.ts";
import type { Query } from "./sql.ts";

const text = is.optional(is.string);
const table = is.optional(is.record(is.anything));

/** What a run is started with. */
export const FIRE_DATA = {
  /** Absent for a run by hand. */
  event: is.optional(
    is.object({
      kind: is.string,
      name: is.string,
      action: text,
      repo: text,
      pr: is.optional(is.number),
      payload: is.anything,
      args: table,
      text,
    }),
  ),
  /** Arguments of the routine that an API call fills, by name. */
  values: table,
};
const FireData = is.object(FIRE_DATA);
export type FireData = Infer<typeof FireData>;

const RunResult = is.object({ output: text, json: is.anything });
export type RunResult = Infer<typeof RunResult>;

/** The JSON values of a run that are too large to rewrite with every change of its row. */
const FORMATS = {
  fire: { shape: FireData },
  result: { shape: RunResult },
  checkpoint: { shape: Checkpoint },
};

export type PartName = keyof typeof FORMATS;
type Part<Name extends PartName> = Infer<(typeof FORMATS)[Name]["shape"]>;

export const putPart = async (query: Query, seq: number, name: PartName, json: string): Promise<void> => {
  const { version = 1 }: Format<unknown> = FORMATS[name];
  await query(
    `INSERT INTO run_parts (seq, name, value, version) VALUES (?, ?, ?, ?)
    ON CONFLICT (seq, name) DO UPDATE SET value = excluded.value, version = excluded.version`,
    ...[seq, name, json, version],
  );
};

export const deletePart = (query: Query, seq: number, name: PartName): Promise<unknown> =>
  query("DELETE FROM run_parts WHERE seq = ? AND name = ?", seq, name);

/** Undefined if the run has no such part, or it is larger than `mostBytes`. */
export const getPart = async <Name extends PartName>(
  query: Query,
  { seq, id }: Pick<RunRow, "seq" | "id">,
  name: Name,
  mostBytes = 2 ** 31 - 1,
): Promise<Part<Name> | undefined> => {
  const [row] = await query<Encoded>(
    "SELECT value, version FROM run_parts WHERE seq = ? AND name = ? AND octet_length(value) <= ?",
    ...[seq, name, mostBytes],
  );
  const part = row && decode<unknown>(FORMATS[name], row, `${name} of run ${id}`);
  if (part instanceof UnreadableValueError) throw part;
  return part as Part<Name> | undefined;
};
