import { type ExitName, JouetError } from "../base/errors.ts";
import { LuauArgumentError } from "./argument-error.ts";
import { encode } from "./encode.ts";
import { REPLY } from "./wire.ts";

export interface HostErrorFields {
  code: ExitName;
  message: string;
  hint?: string | undefined;
}

/** A routine may catch errors for ever, so only this many are kept. */
const KEPT = 256;

/** The errors that host functions have raised in one run, kept so that an uncaught one is rethrown unchanged. */
export class HostErrors {
  readonly #recent = new Map<number, JouetError>();
  #lastId = 0;

  /** The reply that raises `error` in Luau. Rethrows an error that Luau may not catch. */
  replyFor(error: unknown): Buffer {
    if (error instanceof LuauArgumentError) return encode([REPLY.misuse, error.message]);
    if (!(error instanceof JouetError) || error.fatal) throw error;
    this.#recent.set(++this.#lastId, error);
    this.#recent.delete(this.#lastId - KEPT);
    const { code, exitCode, message, hint } = error;
    return encode([REPLY.failure, this.#lastId, { code, exit_code: exitCode, message, hint }]);
  }

  original(id: number, { code, message, hint }: HostErrorFields): JouetError {
    return this.#recent.get(id) ?? new JouetError(code, message, { hint });
  }
}
