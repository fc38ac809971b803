import type { CallerHost } from "../../base/capabilities.ts";
import { JouetError, messageOf } from "../../base/errors.ts";
import { commandAgent } from "./command-agent.ts";
import { assertOutsideAgent } from "./recursion.ts";

/** A preview has `dry_run` and no `text`. @luau */
type AgentAnswer = { text?: string; dry_run?: true };

interface Question {
  text: string;
  timeout: number | undefined;
}

export const prompt = async ({ text, timeout }: Question, context: CallerHost): Promise<AgentAnswer> => {
  const { agent = commandAgent, env, signal, workTree } = context;
  assertOutsideAgent(env, "ask an agent");
  const askedBy = context.automation ?? context.caller?.name ?? "jouet agent prompt";
  try {
    const answer = await agent.prompt({ text, askedBy, timeoutSeconds: timeout, cwd: workTree?.cwd, env, signal });
    if (typeof answer !== "string") throw new Error("its answer is not text");
    return { text: answer };
  } catch (error) {
    // An embedder's agent throws plain errors, which a routine could not catch.
    throw error instanceof JouetError || signal.aborted
      ? error
      : new JouetError("failed", `the agent failed: ${messageOf(error)}`);
  }
};
