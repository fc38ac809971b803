import { resolve } from "node:path";
import { EXIT } from "../../runtime/base/errors.ts";
import { followLinks } from "../../runtime/base/fs/paths.ts";
import { DIAG_SHAPE } from "../../runtime/workspace/ledger/check.ts";
import { classify } from "../../runtime/workspace/ledger/classify/index.ts";
import { placed } from "../../runtime/workspace/ledger/classify/place.ts";
import { onlyRewrites } from "../../runtime/workspace/ledger/classify/rewrites.ts";
import type { Entry } from "../../runtime/workspace/ledger/entry.ts";
import { addRuns, type CallFields, noteRun, type Run, treeToRecord } from "../../runtime/workspace/ledger/runs.ts";
import { type Line, readLine } from "../../runtime/workspace/shell/commands.ts";
import { launched } from "../../runtime/workspace/shell/launchers.ts";
import { shapeOf } from "../../runtime/workspace/shell/shape.ts";
import type { Call, Reply } from "./call.ts";
import { codeUnderTest, rootAt, startKey } from "./call-start.ts";

const EXIT_LINE = /^(?:Error: )?(?:Exit code|Command exited with non-zero status code) (\d{1,10})\b/;
const LONGEST_CALL_MS = 600_000;
/** From the end of a command to the start of its hook. */
const HOOK_DELAY_MS = 5000;
const MOST_RUNS = 32;

const isJouets = ({ words }: Pick<Run, "words">): boolean => launched(words)[0] === "jouet";

/** The line from where it started. The payload's directory is where it ended. */
const ranLine = (call: Call, command: string, exitCode: number | undefined): Line => {
  const { ledger, workTree } = call;
  const from = (cwd: string): Line => readLine(command, { cwd, home: ledger.host.env.HOME, exitCode });
  const line = from(workTree.cwd);
  const start = line.changesDirectory && ledger.notes("call").findLast(({ id }) => id === startKey(call));
  return start ? from(start.cwd) : line;
};

const runsByRoot = async ({ invocations }: Line): Promise<Map<string, Run[]>> => {
  const found = new Map<string, Run[]>();
  for (const { words, cwd, exitCode } of invocations.filter((each) => each.exitCode !== undefined).slice(-MOST_RUNS)) {
    if (cwd === undefined || exitCode === undefined) continue;
    // Any other code of jouet's means that nothing was checked.
    if (isJouets({ words }) && exitCode > EXIT.failed) continue;
    const check = await classify(words, cwd);
    const directory = resolve(cwd, check?.directory ?? ".");
    const root = check && rootAt(directory);
    if (!root) continue;
    const run = { ...placed(check, launched(words)[0] ?? "", root, followLinks(directory)), words, exitCode };
    found.set(root, [...(found.get(root) ?? []), run]);
  }
  return found;
};

/** jouet records its own checks, unless the agent's sandbox kept it from writing. */
const ownEntry = ({ ledger, payload }: Call, root: string, run: Run): Entry | undefined => {
  if (!isJouets(run)) return undefined;
  const startedAt = ledger.host.clock.now() - (payload.durationMs ?? LONGEST_CALL_MS) - HOOK_DELAY_MS;
  return ledger
    .since(root, startedAt)
    .find(({ harness, shape, exit_code }) => harness === "cli" && shape === DIAG_SHAPE && exit_code === run.exitCode);
};

const recordRuns = async (call: Call, root: string, runs: Run[], fields: CallFields): Promise<void> => {
  const { ledger } = call;
  const own = runs.map((run) => ownEntry(call, root, run));
  const unrecorded = runs.filter((_, at) => !own[at]);
  const unnoted = runs.filter((_, at) => !own[at] || own[at].session !== ledger.witness.session);
  const tree = unnoted.length > 0 ? await treeToRecord(ledger, root) : undefined;
  addRuns(ledger, root, unrecorded, tree, fields);
  for (const run of unnoted) noteRun(ledger, root, run, tree);
};

const noteRewrite = async (call: Call, line: Line): Promise<void> => {
  const { ledger } = call;
  const from = onlyRewrites(line) && ledger.notes("call").findLast(({ id }) => id === startKey(call))?.code;
  const to = from && (await codeUnderTest(ledger, line));
  if (to && to !== from) ledger.note({ type: "rewrite", from, to });
};

const afterCall = async (call: Call, reported: number | undefined): Promise<Reply> => {
  const { ledger, workTree, payload } = call;
  const { tool, command, durationMs: duration_ms } = payload;
  const exit_code = payload.isUnfinished ? undefined : reported;
  const fields = { tool, shape: command && shapeOf(command), exit_code, duration_ms };
  const line = command && ledger.isKept ? ranLine(call, command, exit_code) : undefined;
  const runs = line ? await runsByRoot(line) : new Map<string, Run[]>();
  if (runs.size === 0) addRuns(ledger, workTree.root, [], undefined, fields);
  for (const [root, inRoot] of runs) await recordRuns(call, root, inRoot, fields);
  if (line) await noteRewrite(call, line);
  return {};
};

export const postToolUse = (call: Call): Promise<Reply> => afterCall(call, EXIT.ok);

export const postToolUseFailure = (call: Call): Promise<Reply> =>
  afterCall(call, Number(call.payload.error?.match(EXIT_LINE)?.[1]) || undefined);
