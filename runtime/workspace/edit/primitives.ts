import { isTable } from "../../base/collections.ts";
import { type Host, workTreeOf } from "../../base/host.ts";
import { LuauArgumentError } from "../../luau/argument-error.ts";
import { type FileOpener, openInside } from "./disk.ts";
import { type EditPlan, planEdit } from "./plan.ts";
import { changedFiles, type EditReport, reportOf } from "./report.ts";
import { type Format, parseSpec } from "./spec/parse.ts";
import { type UndoReport, undoLines } from "./undo.ts";
import { Transaction } from "./write.ts";

export interface EditHost extends Host {
  /** Opens the files that edits are planned on. Without it, they are the work tree's. */
  openFile?: FileOpener | undefined;
}

interface EditArgs {
  spec: string;
  format: Format | undefined;
  diff: boolean;
  expect_hash: unknown;
}

/** @luau EditReport */
export type EditResult = EditReport & { ok: boolean };

const hashesOf = (table: unknown): [string, string][] => {
  if (table === undefined || table === null) return [];
  const isMap = isTable(table) && !(Array.isArray(table) && table.length > 0);
  if (isMap) return Object.entries(table).map(([path, hash]) => [path, String(hash)]);
  throw new LuauArgumentError("`expect_hash` must be a table from each path to its SHA-256");
};

const planOf = async ({ spec, format, expect_hash }: EditArgs, host: EditHost): Promise<EditPlan> =>
  planEdit(await parseSpec(spec, format), hashesOf(expect_hash), host.openFile ?? openInside(workTreeOf(host)));

const resultOf = (plan: EditPlan, diff: boolean, dryRun: boolean): EditResult => ({
  ok: plan.ok,
  ...reportOf(plan, { diff, dryRun }),
});

/** `edit.plan`. */
export const plan = async (args: EditArgs, host: EditHost): Promise<EditResult> =>
  resultOf(await planOf(args, host), args.diff, true);

/** `edit.apply`, in a run that is not acting. */
export const rehearse = async (
  args: EditArgs,
  host: EditHost,
): Promise<{ result: EditResult; write?: { entry: string; body: string | undefined } }> => {
  const planned = await planOf(args, host);
  const result = resultOf(planned, args.diff, true);
  if (!planned.ok) return { result };
  const { files } = args.diff ? result : resultOf(planned, true, true);
  const body = changedFiles(planned).length > 0 ? files.map(({ diff }) => diff ?? "").join("") : undefined;
  return { result, write: { entry: `edit ${files.map(({ path }) => path).join(", ")}`, body } };
};

/** `edit.apply`. */
export const apply = async (args: EditArgs, host: EditHost): Promise<EditResult> => {
  const planned = await planOf(args, host);
  const result = resultOf(planned, args.diff, false);
  // An interrupted run does not print this call's error, so what was undone is printed as notes.
  const tell = (report: UndoReport): void => {
    for (const line of undoLines(report)) host.output.note(`jouet: ${line}`);
  };
  if (planned.ok) await new Transaction(planned.changes, host.env).commit(host.signal, tell);
  return result;
};
