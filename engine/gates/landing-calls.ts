import { EXIT } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { type Args, effectOf, type Primitive } from "../../runtime/primitives/declaration.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";

type RunLuau = NonNullable<RoutineHost["runLuau"]>;

/**
 * Follows a run into and out of the two ways to land a PR: a primitive that is declared as a landing, and the built-in
 * routine `land`, whose name no other routine can take. Making one of these calls is what tells a lander from a gate.
 */
export class LandingCalls {
  /** For each call that is under way, whether it can merge. */
  readonly #open: boolean[] = [];
  #lastExitCode: number | undefined;
  #routineExitCode: number | undefined;

  get isInside(): boolean {
    return this.#open.length > 0;
  }

  /** Whether the run is inside a landing that is not a preview. */
  get canMerge(): boolean {
    return this.#open.at(-1) ?? false;
  }

  /** Whether the routine ended well, or only handed on what its last landing said. */
  get hasNoVerdictOfItsOwn(): boolean {
    const own = this.#routineExitCode;
    return own !== undefined && (own === EXIT.ok || own === this.#lastExitCode);
  }

  trackPrimitive(primitive: Primitive, args: Args, call: () => Promise<unknown>): Promise<unknown> {
    if (primitive.effects.reportedAs !== "landing") return call();
    return this.#track(effectOf(primitive, args) !== "read", call, (outcome) => (outcome as Outcome).exitCode);
  }

  /** Each routine of a run, the called ones too, goes through `runLuau`. The outermost is the last to end. */
  trackRoutines(runLuau: RunLuau): RunLuau {
    return async (program, bridge) => {
      const run = (): Promise<unknown[]> => runLuau(program, bridge);
      if (!("call" in program.entry)) return run();
      const exitCodeOf = ([, exitCode]: unknown[]): number => Number(exitCode ?? EXIT.ok);
      const isLand = program.chunk.name === "land.luau";
      try {
        const returned = await (isLand
          ? this.#track(program.constants["joue.acting"] === true, run, exitCodeOf)
          : run());
        this.#routineExitCode = exitCodeOf(returned);
        return returned;
      } catch (error) {
        this.#routineExitCode = undefined;
        throw error;
      }
    };
  }

  async #track<T>(canMerge: boolean, call: () => Promise<T>, exitCodeOf: (result: T) => number): Promise<T> {
    this.#open.push(canMerge);
    try {
      const result = await call();
      this.#lastExitCode = exitCodeOf(result);
      return result;
    } catch (error) {
      // A refusal is thrown, and reaches the routine as an exit code.
      this.#lastExitCode = (error as { exitCode?: number }).exitCode;
      throw error;
    } finally {
      this.#open.pop();
    }
  }
}
