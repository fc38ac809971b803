import { claimProcess } from "../../runtime/base/process/ownership.ts";
import { runLuau } from "../../runtime/luau/vm.ts";

// As in our own programs. embedding.test.ts covers the VM under V8's default flags.
claimProcess();

export const NOW = Date.UTC(2027, 2, 1, 9, 30, 15);

const FUNCTIONS = [
  { name: "print", refills: false },
  { name: "joue.now", refills: false },
  { name: "joue.call", refills: false },
  { name: "host.echo", refills: true },
  { name: "host.deep.ask", refills: true },
];

/** Runs a whole file. Host functions give back their arguments unless `call` says otherwise. */
export const runSource = (source, { args = [], entry, call, constants, limits, signal, watchdog } = {}) =>
  runLuau(
    {
      chunk: { name: "t.luau", source },
      entry: entry ?? { call: "run", args },
      constants: constants ?? {},
      functions: FUNCTIONS,
      helpers: "joue",
      clock: "joue.now",
    },
    {
      call:
        call ?? ((name, values) => (name === "host.echo" || name === "joue.call" ? Promise.resolve(values) : values)),
      watchdog,
      signal: signal ?? new AbortController().signal,
    },
    limits,
  );

/** Runs the body of `run`, which starts on line 2. */
export const run = (body, options) => runSource(`return { run = function(...)\n${body}\nend }`, options);

export const errorOf = (promise) =>
  promise.then(
    (results) => Promise.reject(new Error(`expected a failure, got ${JSON.stringify(results)}`)),
    (error) => error,
  );
