import { isTable } from "../base/collections.ts";
import { LuauArgumentError } from "../luau/argument-error.ts";
import { asJson, wrongType } from "../primitives/from-luau.ts";

export const MAX_STATE_BYTES = 64 * 1024;

/** Where `joue.state` is kept between runs. */
export interface StateStore {
  load(): Promise<unknown>;
  save(value: unknown): Promise<void>;
}

/** `joue.state` during one run. It is only read if asked for, and only saved when the run has ended well. */
export class RunState {
  #changed: { value: unknown } | undefined;

  async get(load: StateStore["load"]): Promise<unknown> {
    return (this.#changed ? this.#changed.value : await load()) ?? {};
  }

  set(given: unknown): void {
    const value = asJson(given) ?? {};
    if (!isTable(value)) throw wrongType("state", "a table", value);
    const bytes = Buffer.byteLength(JSON.stringify(value));
    if (bytes > MAX_STATE_BYTES)
      throw new LuauArgumentError(`the state is ${bytes} bytes as JSON, and the limit is 64 KiB`);
    this.#changed = { value };
  }

  async save(store: StateStore | undefined): Promise<void> {
    if (this.#changed) await store?.save(this.#changed.value);
  }
}
