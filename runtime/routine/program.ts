import { JouetError } from "../errors.ts";
import { LuauArgumentError } from "../luau/argument-error.ts";
import { LuauError } from "../luau/errors.ts";
import { DEFAULT_LIMITS, limitError } from "../luau/limits.ts";
import { type Bridge, type Program, runLuau } from "../luau/vm.ts";
import { asWord } from "../primitives/from-luau.ts";
import { PRIMITIVES } from "../primitives/index.ts";
import { isAnswer } from "../primitives/perform.ts";
import type { Frame } from "./frame.ts";
import { callPrimitive } from "./gate.ts";
import { JOUE_FUNCTIONS, JOUE_VALUES, type JoueFunction } from "./joue-module.ts";

const primitives = new Map(PRIMITIVES.map((primitive) => [primitive.name, primitive]));
const joueFunctions = new Map(JOUE_FUNCTIONS.map((joueFunction) => [joueFunction.name, joueFunction]));

const FUNCTIONS: Program["functions"] = [
  ...[...primitives.keys()].map((name) => ({ name, refills: true })),
  ...["print", ...joueFunctions.keys()].map((name) => ({ name, refills: false })),
];

/** The VM's clock stops while it is suspended, so a loop over a suspending `joue` function is timed here. */
const callJoue = (frame: Frame, { call }: JoueFunction, values: unknown[]): ReturnType<Bridge["call"]> => {
  if (performance.now() - frame.journal.lastPrimitiveAt <= DEFAULT_LIMITS.timeMs) return call(frame, values);
  const { message } = limitError(DEFAULT_LIMITS, "timeMs", `${frame.invocation.routine.name}.luau`);
  throw new JouetError("failed", message, { fatal: true });
};

const dispatch = (frame: Frame, name: string, values: unknown[], isRunning: boolean): ReturnType<Bridge["call"]> => {
  const primitive = primitives.get(name);
  if (!isRunning && (primitive || name === "joue.call")) throw new LuauArgumentError("call it inside `run`");
  if (primitive) return callPrimitive(frame, primitive, values).then((result) => [result]);
  const joueFunction = joueFunctions.get(name);
  if (joueFunction) return callJoue(frame, joueFunction, values);
  if (isRunning) frame.print(asWord("text", values[0]));
  return [];
};

const bridgeOf = (frame: Frame, isRunning: boolean, raised: WeakSet<Error>): Bridge => ({
  now: frame.context.clock.now,
  signal: frame.context.signal,
  call(name, values) {
    const named = (error: unknown): never => {
      if (error instanceof JouetError) raised.add(error);
      throw error instanceof LuauArgumentError ? new LuauArgumentError(`${name}: ${error.message}`) : error;
    };
    try {
      const result = dispatch(frame, name, values, isRunning);
      return result instanceof Promise ? result.catch(named) : result;
    } catch (error) {
      return named(error);
    }
  },
});

const luauFailure = (name: string, { phase, message }: LuauError): JouetError =>
  phase === "compile"
    ? new JouetError("usage", `${name} is broken: ${message}`)
    : new JouetError("failed", `${name}: ${message}`);

/** Runs the routine's file in a VM of its own, then calls or reads one field of the table that it returns. */
export const enter = async (frame: Frame, entry: Program["entry"]): Promise<unknown[]> => {
  const { name, source } = frame.invocation.routine;
  const constants = Object.fromEntries(JOUE_VALUES.map((constant) => [constant.name, constant.value(frame)]));
  const program = { chunk: { name: `${name}.luau`, source }, entry, constants, functions: FUNCTIONS, helpers: "joue" };
  const raised = new WeakSet<Error>();
  try {
    return await runLuau(program, bridgeOf(frame, "call" in entry, raised));
  } catch (error) {
    if (error instanceof LuauError) throw luauFailure(name, error);
    // What the VM itself raises is a limit, which a `pcall` around `joue.call` must not catch either.
    if (isAnswer(error) && !raised.has(error))
      throw new JouetError(error.code, error.message, { hint: error.hint, fatal: true });
    throw error;
  }
};
