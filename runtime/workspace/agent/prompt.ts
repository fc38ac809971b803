import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { taped } from "../../base/host.ts";
import { type Captured, capture, complaintOf } from "../../base/process/capture.ts";
import { formatElapsed } from "../../base/text/duration.ts";
import type { Context } from "../../primitives/declaration.ts";
import { AGENT_RUN, assertOutsideAgent } from "./recursion.ts";
import { readAgentSettings } from "./settings.ts";

interface Question {
  text: string;
  timeout: number | undefined;
}

const LONGEST_SECONDS = 24 * 3600;

/** Agents read their folder freely, so with no work tree it is an empty one, and not the service's own. */
const inFolder = async ({ workTree }: Context, work: (cwd: string) => Promise<Captured>): Promise<Captured> => {
  if (workTree) return work(workTree.cwd);
  const empty = await mkdtemp(join(tmpdir(), "jouet-agent-"));
  return work(empty).finally(() => rm(empty, { recursive: true, force: true }));
};

const ask = async ({ text, timeout }: Question, context: Context): Promise<{ text: string }> => {
  assertOutsideAgent(context.env, "ask an agent");
  const settings = await readAgentSettings(context.env);
  const [program, ...args] = settings.command;
  const seconds = timeout ?? settings.timeout;
  if (seconds < 1 || seconds > LONGEST_SECONDS) throw new JouetError("usage", "an agent's timeout is from 1s to 24h");
  const env = { ...context.env, [AGENT_RUN]: context.automation ?? context.caller?.name ?? "jouet agent prompt" };
  // A real timer, not the host's clock: a process takes real time even when waits are simulated.
  const overdue = AbortSignal.timeout(seconds * 1000);
  const signal = AbortSignal.any([context.signal, overdue]);
  const answer = await inFolder(context, (cwd) => capture(program, args, { cwd, env, signal, input: text })).catch(
    (error: unknown) => {
      if (!overdue.aborted || error !== overdue.reason) throw error;
      throw new JouetError("failed", `the agent gave no answer in ${formatElapsed(seconds * 1000)}, and was ended`, {
        hint: "`timeout` under [agent] in config.toml gives it longer",
      });
    },
  );
  if (answer.exitCode === 0) return { text: answer.stdout.trim() };
  // Some agents say why on standard output.
  const complaint = complaintOf({ ...answer, stderr: answer.stderr.trim() || answer.stdout });
  throw new JouetError("failed", `the agent \`${program}\` failed: ${complaint}`);
};

export const prompt = async (question: Question, context: Context): Promise<{ text: string }> => {
  if (question.text.trim() === "") throw new JouetError("usage", "the prompt is empty");
  return taped(context, ["agent", "prompt"], () => ask(question, context));
};
