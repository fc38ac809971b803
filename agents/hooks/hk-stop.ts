import { withinTime } from "../../runtime/base/clock.ts";
import { capture } from "../../runtime/base/process/capture.ts";
import { splitWords } from "../../runtime/base/text/split-words.ts";
import { parseObject } from "../../runtime/workspace/ledger/lines.ts";
import type { HookCall } from "./call.ts";
import { mergedTimeout } from "./hooks.ts";

/** Time to end hk and to answer, before Claude Code ends this hook and jouet's own reasons are lost with it. */
const RESERVE_MS = 3000;
const LONGEST_REASON = 4000;

const flagValue = (words: string[], flag: string): string | undefined =>
  words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined;

const run = async ({ words, input, workTree, ledger }: HookCall): Promise<string | undefined> => {
  const [program = "", ...args] = splitWords(flagValue(words, "--hk") ?? "", "--hk");
  const seconds = mergedTimeout(Number(flagValue(words, "--hk-timeout")) || undefined);
  const leftMs = Math.max(0, Math.round((seconds - process.uptime()) * 1000 - RESERVE_MS));
  const ended = await withinTime(Math.min(leftMs, 2 ** 31 - 1), ledger.host.signal, (signal) =>
    // hk's hook gets the environment that Claude Code would have given it.
    capture(program, args, { cwd: workTree.cwd, env: process.env, signal, input }),
  );
  const { decision, reason } = parseObject(ended?.stdout ?? "") ?? {};
  return decision === "block" && typeof reason === "string" ? reason.trim().slice(0, LONGEST_REASON) : undefined;
};

/** Runs hk's stop hook, and gives its reason if it blocks. A hook that cannot run does not block. */
export const runHkStop = (call: HookCall): Promise<string | undefined> => run(call).catch(() => undefined);
