import type { DiagHost, Fix } from "../diag/index.ts";
import { findWorkTree } from "../git/work-tree.ts";
import type { TaskResult } from "../process/task.ts";
import { DIAG_SHAPE, filesCheck } from "./classify/check.ts";
import { Ledger } from "./ledger.ts";
import { addRuns, noteRun, type Run, treeAfterRun } from "./runs.ts";
import { sessionName } from "./session.ts";

/** What jouet runs itself is recorded by jouet, since a routine, a script or a person may have started it. */
const openOwn = async (host: DiagHost): Promise<{ ledger: Ledger; root: string } | undefined> => {
  if (!host.workTree) return undefined;
  const session = sessionName(host.env.CLAUDE_CODE_SESSION_ID);
  const ledger = await Ledger.open(host, host.witness ?? { harness: "cli", session });
  return { ledger, root: findWorkTree(host.workTree.root).root };
};

const recordRun = async (host: DiagHost, run: Run, shape: string, duration_ms: number): Promise<void> => {
  const { ledger, root } = (await openOwn(host)) ?? {};
  if (!ledger || !root) return;
  const tree = await treeAfterRun(ledger, root);
  addRuns(ledger, root, [run], tree, { shape, exit_code: run.exitCode, duration_ms });
  noteRun(ledger, root, run, tree);
};

/** The words of `mise.test()` come from a fixed list, so they are their own shape. */
export const recordTest = (host: DiagHost, { command, exit_code, duration_ms }: TaskResult): Promise<void> =>
  recordRun(host, { kind: "test", full: true, words: command, exitCode: exit_code }, command.join(" "), duration_ms);

/** `files` are as they were named: none means the changed ones. */
export const recordDiagCheck = (host: DiagHost, files: string[], exitCode: number, ms: number): Promise<void> =>
  recordRun(host, { ...filesCheck(files), words: [...DIAG_SHAPE.split(" "), ...files], exitCode }, DIAG_SHAPE, ms);

export const recordFix = async (host: DiagHost, { status, formatted, duration_ms }: Fix): Promise<void> => {
  const own = status === "no_config" ? undefined : await openOwn(host);
  const decisions = [{ rule: "fix-after", action: "fix", scope: status.replace("_", "-") }];
  own?.ledger.add(own.root, { event: "fix", formatted: formatted.length, duration_ms, decisions });
};
