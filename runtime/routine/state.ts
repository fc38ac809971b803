import { isTable } from "../base/collections.ts";
import { LuauArgumentError } from "../luau/argument-error.ts";
import { asJson, wrongType } from "../primitives/from-luau.ts";
import type { RoutineHost } from "./host.ts";

export const MAX_STATE_BYTES = 64 * 1024;

/** `joue.state` during one run. It is only read if asked for, and only saved when the run has ended well. */
export class RunState {
  #changed: { value: unknown } | undefined;

  async get({ state }: RoutineHost): Promise<unknown> {
    return (this.#changed ? this.#changed.value : await state?.load()) ?? {};
  }

  set(given: unknown): void {
    const value = asJson(given) ?? {};
    if (!isTable(value)) throw wrongType("state", "a table", value);
    const bytes = Buffer.byteLength(JSON.stringify(value));
    if (bytes > MAX_STATE_BYTES)
      throw new LuauArgumentError(`the state is ${bytes} bytes as JSON, and the limit is 64 KiB`);
    this.#changed = { value };
  }

  async save({ state }: RoutineHost): Promise<void> {
    if (this.#changed) await state?.save(this.#changed.value);
  }
}
