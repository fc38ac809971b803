import { renameSync } from "node:fs";
import { join } from "node:path";
import { write } from "../support/cli.ts";

// Loaded before the program. The offset is in a file, so that a test can set the clock of a service that is running.
const preload = (file) => `
const { readFileSync } = require("node:fs");
const real = Date.now;
const now = () => real() + Number(readFileSync(${JSON.stringify(file)}, "utf8"));
globalThis.Date = new Proxy(Date, {
  construct: (target, args, as) => Reflect.construct(target, args.length > 0 ? args : [now()], as),
  get: (target, key) => (key === "now" ? now : target[key]),
});`;

/** Gives this user's programs a wall clock that runs on from wherever it is set. Their timers stay real. */
export const wallClock = ({ home, env }, start) => {
  const file = join(home, "clock");
  const set = (time) => renameSync(write(`${file}.new`, String(Date.parse(time) - Date.now())), file);
  env.NODE_OPTIONS = `--require ${write(join(home, "clock.cjs"), preload(file))}`;
  set(start);
  return { set };
};
