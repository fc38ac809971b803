import { resolve } from "node:path";
import { EXIT } from "../../runtime/base/errors.ts";
import { followLinks } from "../../runtime/base/fs/paths.ts";
import { DIAG_SHAPE } from "../../runtime/workspace/ledger/check.ts";
import { classify } from "../../runtime/workspace/ledger/classify/index.ts";
import { narrowToDirectory } from "../../runtime/workspace/ledger/classify/place.ts";
import { onlyRewrites } from "../../runtime/workspace/ledger/classify/rewrites.ts";
import type { LedgerEntry } from "../../runtime/workspace/ledger/entry.ts";
import {
  addRuns,
  type CallFields,
  type FinishedRun,
  noteRun,
  treeToRecord,
} from "../../runtime/workspace/ledger/runs.ts";
import { type CommandLine, readLine } from "../../runtime/workspace/shell/commands.ts";
import { withoutLauncher } from "../../runtime/workspace/shell/launchers.ts";
import { shapeOf } from "../../runtime/workspace/shell/shape.ts";
import type { HookCall, HookReply } from "./call.ts";
import { codeUnderTest, rootAt, startKey } from "./call-start.ts";

const EXIT_LINE = /^(?:Error: )?(?:Exit code|Command exited with non-zero status code) (\d{1,10})\b/;
const LONGEST_CALL_MS = 600_000;
/** The longest time allowed for between the end of a command and the start of its hook. */
const HOOK_DELAY_MS = 5000;
const MOST_RUNS = 32;

const isJouets = ({ words }: Pick<FinishedRun, "words">): boolean => withoutLauncher(words)[0] === "jouet";

/** Parses the command line from the directory that it started in. The payload only says where it ended. */
const ranLine = (call: HookCall, command: string, exitCode: number | undefined): CommandLine => {
  const { ledger, workTree } = call;
  const from = (cwd: string): CommandLine => readLine(command, { cwd, home: ledger.host.env.HOME, exitCode });
  const line = from(workTree.cwd);
  const start = line.changesDirectory && ledger.notes("call").findLast(({ id }) => id === startKey(call));
  return start ? from(start.cwd) : line;
};

const runsByRoot = async ({ invocations }: CommandLine): Promise<Map<string, FinishedRun[]>> => {
  const found = new Map<string, FinishedRun[]>();
  for (const { words, cwd, exitCode } of invocations.filter((each) => each.exitCode !== undefined).slice(-MOST_RUNS)) {
    if (cwd === undefined || exitCode === undefined) continue;
    // Any higher exit code from jouet means that nothing was checked.
    if (isJouets({ words }) && exitCode > EXIT.failed) continue;
    const check = await classify(words, cwd);
    const directory = resolve(cwd, check?.directory ?? ".");
    const root = check && rootAt(directory);
    if (!root) continue;
    const run = {
      ...narrowToDirectory(check, withoutLauncher(words)[0] ?? "", root, followLinks(directory)),
      words,
      exitCode,
    };
    found.set(root, [...(found.get(root) ?? []), run]);
  }
  return found;
};

/** jouet records its own checks, unless the agent's sandbox kept it from writing. */
const ownEntry = ({ ledger, payload }: HookCall, root: string, run: FinishedRun): LedgerEntry | undefined => {
  if (!isJouets(run)) return undefined;
  const startedAt = ledger.host.clock.now() - (payload.durationMs ?? LONGEST_CALL_MS) - HOOK_DELAY_MS;
  return ledger
    .since(root, startedAt)
    .find(({ harness, shape, exit_code }) => harness === "cli" && shape === DIAG_SHAPE && exit_code === run.exitCode);
};

const recordRuns = async (call: HookCall, root: string, runs: FinishedRun[], fields: CallFields): Promise<void> => {
  const { ledger } = call;
  const own = runs.map((run) => ownEntry(call, root, run));
  const unrecorded = runs.filter((_, at) => !own[at]);
  const unnoted = runs.filter((_, at) => !own[at] || own[at].session !== ledger.witness.session);
  const tree = unnoted.length > 0 ? await treeToRecord(ledger, root) : undefined;
  addRuns(ledger, root, unrecorded, tree, fields);
  for (const run of unnoted) noteRun(ledger, root, run, tree);
};

const noteRewrite = async (call: HookCall, line: CommandLine): Promise<void> => {
  const { ledger } = call;
  const from = onlyRewrites(line) && ledger.notes("call").findLast(({ id }) => id === startKey(call))?.code;
  const to = from && (await codeUnderTest(ledger, line));
  if (to && to !== from) ledger.note({ type: "rewrite", from, to });
};

const afterCall = async (call: HookCall, reported: number | undefined): Promise<HookReply> => {
  const { ledger, workTree, payload } = call;
  const { tool, command, durationMs: duration_ms } = payload;
  const exit_code = payload.isUnfinished ? undefined : reported;
  const fields = { tool, shape: command && shapeOf(command), exit_code, duration_ms };
  const line = command && ledger.isKept ? ranLine(call, command, exit_code) : undefined;
  const runs = line ? await runsByRoot(line) : new Map<string, FinishedRun[]>();
  if (runs.size === 0) addRuns(ledger, workTree.root, [], undefined, fields);
  for (const [root, inRoot] of runs) await recordRuns(call, root, inRoot, fields);
  if (line) await noteRewrite(call, line);
  return {};
};

export const postToolUse = (call: HookCall): Promise<HookReply> => afterCall(call, EXIT.ok);

export const postToolUseFailure = (call: HookCall): Promise<HookReply> =>
  afterCall(call, Number(call.payload.error?.match(EXIT_LINE)?.[1]) || undefined);
