import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";
import { session } from "../support/session.ts";

export const DAY = 86_400;
export const REFUSED = { status: 403, body: { message: "Not for you" } };

/** One template in this process, with an App's token and a state that lasts from one `run` to the next. */
export const template = (name) => {
  const me = session();
  me.sim.token("app", { kind: "installation" });
  const routines = { [name]: readFileSync(join(ROOT, `routines/templates/${name}.luau`), "utf8") };
  const kept = { state: undefined, stops: 0 };
  const state = {
    load: async () => kept.state,
    async save(value) {
      kept.state = value;
    },
  };
  const automation = { name, stop: () => kept.stops++ };
  return {
    ...me,
    kept,
    routines,
    run: (...words) => me.joue(name, ...words, { token: "app", routines, state, automation }),
  };
};
