import { WorkerPool } from "../engine/workers/pool.ts";
import { systemClock } from "../runtime/base/clock.ts";
import { JouetError } from "../runtime/base/errors.ts";
import { endpointsAt } from "../runtime/github/api/endpoints.ts";
import { networkClient } from "../runtime/github/api/network-client.ts";
import { checkRepo } from "../runtime/github/api/target.ts";
import { tokenChain, withoutTokens } from "../runtime/github/api/tokens.ts";
import { currentOf } from "../runtime/github/event/event.ts";
import { findRoutine } from "../runtime/routine/catalog.ts";
import type { RoutineHost } from "../runtime/routine/host.ts";
import { parseInvocation, routineHelp } from "../runtime/routine/invocation.ts";
import { runRoutine } from "../runtime/routine/run-routine.ts";
import { builtinSource } from "../runtime/routine/sources/builtin.ts";
import { directorySource } from "../runtime/routine/sources/directory.ts";
import { findWorkTree } from "../runtime/workspace/git/work-tree.ts";

export interface RunOptions {
  token?: string;
  /** `https://api.github.com` unless given. */
  apiUrl?: string;
  /** The current repository, as `owner/name`, and the current PR's number. */
  repo?: string;
  pr?: number;
  /** A folder of routines, besides the built-in ones. */
  routines?: string;
  /** A folder in the work tree. Without it, a routine reaches no files and no programs. */
  cwd?: string;
  /** The environment of the programs that a routine starts; this process's unless given. Tokens are taken out. */
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
  /** Gets each line that the routine prints, as it prints it. */
  onPrint?(line: string): void;
}

export interface RunResult {
  exitCode: number;
  text: string;
  /** What `--json` prints. */
  json: unknown;
  /** The writes that were only previewed. */
  planned: string[];
  error: { code: string; message: string; hint: string | undefined } | undefined;
}

/** Without V8 flags the VM needs a deeper stack than the main thread has, and a busy routine must not block its caller. */
const pool = new WorkerPool(Number.POSITIVE_INFINITY);

const hostOf = (options: RunOptions): RoutineHost => {
  const { token = "", repo, pr, signal = new AbortController().signal } = options;
  if (repo) checkRepo(repo);
  if (pr !== undefined && !Number.isInteger(pr)) throw new JouetError("usage", "the option pr must be a whole number");
  const ignore = (): void => {};
  const github = networkClient({
    endpoints: endpointsAt(options.apiUrl ?? "https://api.github.com"),
    credentials: tokenChain([{ name: "the option token", read: () => token }], "set the option token", ignore),
    signal,
    note: ignore,
  });
  return {
    github: async () => github,
    workTree: options.cwd === undefined ? undefined : findWorkTree(options.cwd),
    current: currentOf({ repo, pr }),
    event: undefined,
    env: withoutTokens(options.env ?? process.env, [token]),
    clock: systemClock,
    output: { print: options.onPrint ?? ignore, note: ignore, progress: ignore },
    signal,
    logDirectory: undefined,
    runLuau: pool.runnerFor("library"),
  };
};

/** Runs a routine as `joue NAME WORDS...` does. It rejects for a bad name, words or options; any later failure is in the result. */
export const run = async (name: string, words: string[] = [], options: RunOptions = {}): Promise<RunResult> => {
  if (!Array.isArray(words)) throw new JouetError("usage", "the words must be an array");
  const host = hostOf(options);
  const catalog = [builtinSource, ...(options.routines ? [directorySource(options.routines)] : [])];
  const invocation = parseInvocation(await findRoutine(catalog, name), words, host.env);
  if (invocation.wantsHelp)
    return { exitCode: 0, text: await routineHelp(invocation.routine), json: {}, planned: [], error: undefined };
  const { exitCode, printed, document, planned, error } = await runRoutine({ host, catalog }, invocation);
  return {
    exitCode,
    text: printed,
    json: document,
    planned: planned.map(({ entry }) => entry),
    error: error && { code: error.code, message: error.message, hint: error.hint },
  };
};
