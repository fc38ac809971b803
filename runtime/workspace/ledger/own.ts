import type { Host } from "../../base/host.ts";
import type { TaskResult } from "../../base/process/task.ts";
import { findWorkTree } from "../git/work-tree.ts";
import { type CheckScope, DIAG_SHAPE, filesCheck } from "./check.ts";
import { Ledger, type Witness } from "./ledger.ts";
import { addRuns, noteRun, treeToRecord } from "./runs.ts";
import { sessionName } from "./session.ts";

export type RecordingHost = Pick<Host, "workTree" | "env" | "signal" | "clock" | "logDirectory"> & {
  /** Set by an agent's hook, so that the ledger knows whose fix it was. */
  witness?: Witness;
};

/** Opens the ledger for a check that jouet runs itself, which no agent's hook may have seen. */
const openOwn = async (host: RecordingHost): Promise<{ ledger: Ledger; root: string } | undefined> => {
  if (!host.workTree) return undefined;
  const session = sessionName(host.env.CLAUDE_CODE_SESSION_ID);
  const ledger = await Ledger.open(host, host.witness ?? { harness: "cli", session });
  return { ledger, root: findWorkTree(host.workTree.root).root };
};

type Recorder = (exitCode: number, durationMs: number) => void;

/** Looks at the work tree now, and gives the function that records how the run ended. */
const recorderFor = async (
  host: RecordingHost,
  check: CheckScope,
  words: string[],
  shape: string,
): Promise<Recorder> => {
  const { ledger, root } = (await openOwn(host)) ?? {};
  if (!ledger || !root) return () => {};
  const tree = await treeToRecord(ledger, root);
  return (exitCode, duration_ms) => {
    const run = { ...check, words, exitCode };
    addRuns(ledger, root, [run], tree, { shape, exit_code: exitCode, duration_ms });
    noteRun(ledger, root, run, tree);
  };
};

/** The words of `mise.test()` come from a fixed list, so they are their own shape. */
export const recordTest = async (host: RecordingHost, { command, exit_code, duration_ms }: TaskResult): Promise<void> =>
  (await recorderFor(host, { kind: "test", full: true }, command, command.join(" ")))(exit_code, duration_ms);

/** To be called as the check starts, so that git works beside the checkers. No `files` means the changed ones. */
export const diagRecorder = (host: RecordingHost, files: string[]): Promise<Recorder> =>
  recorderFor(host, filesCheck(files), [...DIAG_SHAPE.split(" "), ...files], DIAG_SHAPE);

export const recordFix = async (
  host: RecordingHost,
  { status, formatted, duration_ms }: { status: string; formatted: string[]; duration_ms: number },
): Promise<void> => {
  const own = status === "no_config" ? undefined : await openOwn(host);
  const decisions = [{ rule: "fix-after", action: "fix", scope: status.replace("_", "-") }];
  own?.ledger.add(own.root, { event: "fix", formatted: formatted.length, duration_ms, decisions });
};
