import { onlyRewrites } from "../../runtime/workspace/ledger/classify/rewrites.ts";
import type { Decision } from "../../runtime/workspace/ledger/entry.ts";
import { type CommandLine, readLine } from "../../runtime/workspace/shell/commands.ts";
import { shapeOf } from "../../runtime/workspace/shell/shape.ts";
import type { HookCall, HookReply } from "./call.ts";
import { codeUnderTest, startKey } from "./call-start.ts";
import { lintsTooMuch, SCOPED_LINT, SCOPED_LINT_WARNING } from "./scoped-lint.ts";

const OVERRIDE_WINDOW_MS = 10 * 60 * 1000;

/** Notes the directory and the state of the code before a call, which the hook after it can no longer see. */
const noteStart = async (call: HookCall, line: CommandLine): Promise<void> => {
  const { ledger, workTree } = call;
  if (!ledger.isKept) return;
  const code = onlyRewrites(line) ? await codeUnderTest(ledger, line) : undefined;
  if (code || line.changesDirectory) ledger.note({ type: "call", id: startKey(call), cwd: workTree.cwd, code });
};

/** Records a warning, and records once if the agent runs the command again in spite of it. */
const noteWarning = ({ ledger, workTree, payload }: HookCall, shape: string): void => {
  const at = ledger.host.clock.now();
  const earlier = ledger.notes("warned").findLast((note) => note.shape === shape && at - note.at < OVERRIDE_WINDOW_MS);
  if (earlier?.isOverridden) return;
  ledger.note({ type: "warned", shape, at, isOverridden: earlier !== undefined });
  const decisions = [{ rule: SCOPED_LINT, action: "override" }];
  if (earlier) ledger.add(workTree.root, { event: "override", tool: payload.tool, shape, decisions });
};

const isSteered = ({ ledger: { settings } }: HookCall): boolean =>
  settings.steer && !settings.disabledRules.some((name) => name === "all" || name === SCOPED_LINT);

export const preToolUse = async (call: HookCall): Promise<HookReply> => {
  const { ledger, workTree, payload } = call;
  const add = (shape?: string, decisions?: Decision[]): void =>
    ledger.add(workTree.root, { event: "pre-tool-use", tool: payload.tool, shape, decisions });
  if (payload.command === undefined) {
    add();
    return {};
  }
  const shape = shapeOf(payload.command);
  const line = readLine(payload.command, { cwd: workTree.cwd, home: ledger.host.env.HOME });
  await noteStart(call, line);
  const warns = isSteered(call) && (await lintsTooMuch(ledger.host, line.invocations));
  add(shape, warns ? [{ rule: SCOPED_LINT, action: "warn" }] : undefined);
  if (warns) noteWarning(call, shape);
  return { context: warns ? [SCOPED_LINT_WARNING] : [] };
};
