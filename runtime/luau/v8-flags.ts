/**
 * V8 must not optimise this wasm. Its interpreter loop takes the optimiser a quarter of a second, which the process
 * waits for even after `process.exit`, and the optimised frames are so large that nested `pcall`s overflow the stack.
 *
 * But while any flag differs from its default, V8 refuses the code caches of Node's own modules, and each loads about
 * three times slower. So during start-up the flags are set only for as long as the wasm needs them.
 */
const START_UP_SECONDS = 1;

const setFlags = (flags: string): void => process.getBuiltinModule("node:v8").setFlagsFromString(flags);

let settled = false;

/** Wasm functions are compiled on their first call, so this goes around every entry. */
export const withoutOptimiser = <Result>(action: () => Result): Result => {
  if (settled) return action();
  setFlags("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  settled = process.uptime() > START_UP_SECONDS;
  try {
    return action();
  } finally {
    if (!settled) setFlags("--wasm-tier-up --wasm-dynamic-tiering");
  }
};

/** Goes around the making of the module. The build has validated it, so V8 may skip the functions never called. */
export const withQuickCompile = <Result>(action: () => Result): Result => {
  setFlags("--wasm-lazy-validation");
  try {
    return withoutOptimiser(action);
  } finally {
    setFlags("--no-wasm-lazy-validation");
  }
};
