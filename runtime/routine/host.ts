import type { RoutineState } from "../base/host.ts";
import type { Bridge, Program } from "../luau/program.ts";
import type { Context } from "../primitives/declaration.ts";

/** Everything the runtime knows of the world. A door supplies one, and nothing else. */
export interface RoutineHost extends Omit<Context, "caller" | "runRoutine"> {
  /** Where `joue.state` is kept between runs. Without it, state lasts one run. */
  state?: RoutineState;
  /** Ends the automation that started the run. */
  stop?(): void;
  /** Runs Luau somewhere else than on this thread. */
  engine?(program: Program, bridge: Bridge): Promise<unknown[]>;
}
