import type { Outcome } from "../host.ts";
import { assertCapability } from "../primitives/capabilities.ts";
import { argsOf, usageOf } from "../primitives/command-line.ts";
import type { CommandPrimitive, FunctionPrimitive, Primitive } from "../primitives/declaration.ts";
import { commandWords, functionArgs } from "../primitives/from-luau.ts";
import { failedOutcome, isAnswer, perform } from "../primitives/perform.ts";
import { commandLine } from "../text/words.ts";
import { parseArgv } from "../usage/argv.ts";
import type { Frame } from "./frame.ts";

const callFunction = async (frame: Frame, primitive: FunctionPrimitive, values: unknown[]): Promise<unknown> => {
  const { journal, invocation } = frame;
  const args = functionArgs(primitive, values);
  if (primitive.rehearse && (!frame.acting || frame.context.example)) {
    const { result, write } = await primitive.rehearse(args as never, frame.context);
    if (write) journal.plan(invocation.routine.name, write);
    return result;
  }
  const write = await primitive.preview?.(args as never);
  if (write && !frame.acting) {
    journal.plan(invocation.routine.name, write);
    journal.gotStandIn = true;
    return { dry_run: true };
  }
  try {
    const result = await perform(primitive, args, frame.context);
    const refusal = primitive.refusal?.(result as never);
    if (write && refusal) journal.refused.push(`${write.entry}: ${refusal}`);
    return result;
  } catch (error) {
    // The routine may catch this, and the run still has to tell.
    if (write && isAnswer(error)) journal.refused.push(`${write.entry}: ${error.message}`);
    throw error;
  }
};

const lastWords = ({ writes }: CommandPrimitive, acting: boolean): string[] => {
  if (!writes) return [];
  if (!acting) return ["--dry-run"];
  return writes === "with --yes" ? ["--yes"] : [];
};

const answered = (run: () => Promise<Outcome>): Promise<Outcome> =>
  run().catch((error: unknown) => {
    if (isAnswer(error)) return failedOutcome(error);
    throw error;
  });

const runCommand = ({ context }: Frame, primitive: CommandPrimitive, words: string[]): Promise<Outcome> =>
  answered(async () => {
    // Parsed before the tape is asked, so that an example fails on a command line that would not work.
    const args = argsOf(primitive, parseArgv(usageOf(primitive), words, {}));
    const live = (): Promise<Outcome> => answered(() => perform(primitive, args, context));
    return context.tape?.command(primitive.name, [...primitive.command.split(" "), ...words], live) ?? live();
  });

interface CommandJson {
  error?: { message?: string };
  results?: { failed?: string }[];
}

const failureOf = ({ error, results }: CommandJson, exitCode: number): string =>
  error?.message ?? results?.find(({ failed }) => failed)?.failed ?? `it exited ${exitCode}`;

const callCommand = async (frame: Frame, primitive: CommandPrimitive, table: unknown): Promise<unknown> => {
  const words = commandWords(primitive, table);
  const command = `jouet ${primitive.command} ${commandLine(words)}`.trimEnd();
  const outcome = await runCommand(frame, primitive, [...words, ...lastWords(primitive, frame.acting)]);
  const json = (outcome.json ?? {}) as CommandJson;
  if (primitive.writes && !frame.acting && !primitive.idle?.(json as never)) {
    frame.journal.plan(frame.invocation.routine.name, { entry: command });
  }
  // A command that takes --yes has gates of its own, and saying no is part of its job.
  if (primitive.writes === "at once" && frame.acting && outcome.exitCode !== 0) {
    frame.journal.refused.push(`${command}: ${failureOf(json, outcome.exitCode)}`);
  }
  return { ok: outcome.exitCode === 0, exit_code: outcome.exitCode, json, error: json.error?.message, command };
};

/** A routine's one way out: the capability is checked here, and a write is previewed unless the run is acting. */
export const callPrimitive = async (frame: Frame, primitive: Primitive, values: unknown[]): Promise<unknown> => {
  if (primitive.capability) assertCapability(frame.context, primitive.capability, primitive.name);
  try {
    return primitive.kind === "function"
      ? await callFunction(frame, primitive, values)
      : await callCommand(frame, primitive, values[0]);
  } finally {
    frame.journal.lastPrimitiveAt = performance.now();
  }
};
