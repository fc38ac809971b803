import { JouetError } from "../base/errors.ts";
import type { Outcome } from "../base/host.ts";
import type { GitHubHost } from "../github/api/host.ts";
import type { Args, CommandPrimitive, Context, FunctionPrimitive, Primitive } from "./declaration.ts";

/** The same host, with a GitHub client that sends no write. */
export const withoutWrites = <H extends GitHubHost>(host: H): H => ({
  ...host,
  github: async () => (await host.github()).with({ readOnly: true }),
});

export const failedOutcome = (error: JouetError): Outcome => ({
  exitCode: error.exitCode,
  json: error.document,
  text: "",
});

/** Whether a routine may catch this failure, or get it as the result of a command. Any other ends the run. */
export const isCatchable = (error: unknown): error is JouetError =>
  error instanceof JouetError && !error.fatal && error.code !== "interrupted";

type Wrapper = (runHandler: () => Promise<unknown>) => Promise<unknown>;

/** Runs a primitive's handler, inside `wrap`. Every call passes here, from Luau or from a command line. */
export async function perform(
  primitive: CommandPrimitive,
  args: Args,
  context: Context,
  wrap?: Wrapper,
): Promise<Outcome>;
export async function perform(
  primitive: FunctionPrimitive,
  args: Args,
  context: Context,
  wrap?: Wrapper,
): Promise<unknown>;
export async function perform(primitive: Primitive, args: Args, context: Context, wrap?: Wrapper): Promise<unknown> {
  if (primitive.effects.runsProjectCode) await context.workTree?.assertRunnable?.();
  if (primitive.kind === "function") primitive.validate?.(args as never);
  const mayWrite = primitive.kind === "function" ? primitive.preview : primitive.writes && !args.dry_run;
  const runHandler = async (): Promise<unknown> =>
    (await primitive.load())(args as never, mayWrite ? context : withoutWrites(context));
  const answer = await (wrap ? wrap(runHandler) : runHandler());
  return primitive.kind === "function" && primitive.toResult
    ? primitive.toResult(answer as never, args as never)
    : answer;
}
