import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../base/agent.ts";
import { JouetError } from "../../base/errors.ts";
import { type CapturedOutput, capture, complaintOf } from "../../base/process/capture.ts";
import { formatElapsed } from "../../base/text/duration.ts";
import { AGENT_RUN } from "./recursion.ts";
import { readAgentSettings } from "./settings.ts";

const LONGEST_SECONDS = 24 * 3600;

/** Runs `work` in the work tree, or with none in an empty folder, since an agent can read all of its folder. */
const inFolder = async (
  cwd: string | undefined,
  work: (cwd: string) => Promise<CapturedOutput>,
): Promise<CapturedOutput> => {
  if (cwd !== undefined) return work(cwd);
  const empty = await mkdtemp(join(tmpdir(), "jouet-agent-"));
  return work(empty).finally(() => rm(empty, { recursive: true, force: true }));
};

/** The agent that `[agent]` in the user's config.toml names, started as a child process for each prompt. */
export const commandAgent: Agent = {
  async prompt(request) {
    const settings = await readAgentSettings(request.env);
    const [program, ...args] = settings.command;
    const seconds = request.timeoutSeconds ?? settings.timeout;
    if (seconds < 1 || seconds > LONGEST_SECONDS) throw new JouetError("usage", "an agent's timeout is from 1s to 24h");
    const env = { ...request.env, [AGENT_RUN]: request.askedBy };
    // A real timer, not the host's clock: a process takes real time even when waits are simulated.
    const overdue = AbortSignal.timeout(seconds * 1000);
    const signal = AbortSignal.any([request.signal, overdue]);
    const start = (cwd: string): Promise<CapturedOutput> =>
      capture(program, args, { cwd, env, signal, input: request.text });
    const answer = await inFolder(request.cwd, start).catch((error: unknown) => {
      if (!overdue.aborted || error !== overdue.reason) throw error;
      throw new JouetError("failed", `the agent gave no answer in ${formatElapsed(seconds * 1000)}, and was ended`, {
        hint: "`timeout` under [agent] in config.toml gives it longer",
      });
    });
    if (answer.exitCode === 0) return answer.stdout.trim();
    // Some agents say why on standard output.
    const complaint = complaintOf({ ...answer, stderr: answer.stderr.trim() || answer.stdout });
    throw new JouetError("failed", `the agent \`${program}\` failed: ${complaint}`);
  },
};
