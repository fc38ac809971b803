import type { Args, Context, PlannedWrite, Primitive } from "../primitives/declaration.ts";

/** One call of a primitive by a routine. It has passed the capability check, and its arguments are valid. */
export interface PrimitiveCall {
  primitive: Primitive;
  args: Args;
  /** A command's whole line after `jouet`. A function has none. */
  words: string[];
  context: Context;
  /** Adds a write to those that the run only previewed. */
  plan(write: PlannedWrite): void;
}

/**
 * Stands around each call that a run makes, as middleware does around a request. `next` runs the later interceptors and
 * then the handler, and gives a function's answer or a command's `Outcome`. An interceptor may answer without it.
 */
export type Interceptor = (call: PrimitiveCall, next: () => Promise<unknown>) => Promise<unknown>;

/** The first interceptor is the outermost. */
export const intercept = (
  [first, ...rest]: readonly Interceptor[],
  call: PrimitiveCall,
  runHandler: () => Promise<unknown>,
): Promise<unknown> => (first ? first(call, () => intercept(rest, call, runHandler)) : runHandler());
