import { readAsset } from "../../base/assets.ts";
import { once } from "../../base/once.ts";
import { decodeText } from "../../base/text/words.ts";
import type { RoutineSource } from "../catalog.ts";
import type { RoutineDescription } from "../routine.ts";

/** What the build writes to `routines.json`, so that no start pays for parsing their headers. */
export type Builtins = Record<string, RoutineDescription & { source: string }>;

/** People had routines with these names before they were built in. */
const YIELDING = ["queue"];

const all = once(() => JSON.parse(readAsset("routines.json").toString()) as Builtins);

export const builtinSource: RoutineSource = {
  names: () => Object.keys(all()),
  open(name) {
    const builtin = Object.hasOwn(all(), name) ? all()[name] : undefined;
    return (
      builtin && {
        name,
        yieldsName: YIELDING.includes(name),
        described: builtin,
        read: () => builtin.source,
        readBeside: (path) => decodeText(readAsset(`routines/${path}`)),
      }
    );
  },
};
