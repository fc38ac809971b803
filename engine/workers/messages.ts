import { type ExitName, JouetError, messageOf } from "../../runtime/base/errors.ts";
import { LuauArgumentError } from "../../runtime/luau/argument-error.ts";
import { LuauError } from "../../runtime/luau/errors.ts";
import type { Program } from "../../runtime/luau/program.ts";

/** An error as it crosses between threads, where its class does not survive. */
export type Thrown =
  | { kind: "argument" | "crowded" | "other"; message: string }
  | { kind: "luau"; message: string; phase: LuauError["phase"] }
  /** `original` finds the error that the main thread threw, if it did. */
  | {
      kind: "jouet";
      message: string;
      code: ExitName;
      hint: string | undefined;
      fatal: boolean;
      original: number | undefined;
    };

export type Answer = { values: unknown[] } | { thrown: Thrown };

export type ToWorker = { id: number } & (
  | { type: "start"; program: Program }
  | ({ type: "reply" } & Answer)
  | { type: "abort" }
);

/** Each brings the lines printed since the last, so that `print` costs no round trip, and the VM's size. */
export type FromWorker = { id: number; printed: unknown[]; kib: number } & (
  | { type: "call"; name: string; args: unknown[] }
  | { type: "print" }
  | ({ type: "end" } & Answer)
);

export interface WorkerData {
  /** One Int32 for each worker: the KiB that its VMs hold. */
  memory: SharedArrayBuffer;
  slot: number;
  mostKib: number;
}

/** Parts of the cap on memory. What lies above each is kept for others, so that greed cannot stop a small routine. */
export const SHARES = {
  /** One tenant starts no more runs while it holds this much. */
  tenant: 1 / 2,
  /** No large VM grows past this much in all. */
  large: 3 / 4,
  /** No run starts while this much is held. */
  starting: 7 / 8,
};

/** A small VM found no room to grow, through no fault of its own. */
export class Crowded extends JouetError {}

export const pack = (error: unknown, original?: number): Thrown => {
  const message = messageOf(error);
  if (error instanceof LuauError) return { kind: "luau", message, phase: error.phase };
  if (error instanceof Crowded) return { kind: "crowded", message };
  if (error instanceof JouetError)
    return { kind: "jouet", message, code: error.code, hint: error.hint, fatal: error.fatal, original };
  return { kind: error instanceof LuauArgumentError ? "argument" : "other", message };
};

export const unpack = (thrown: Thrown): Error => {
  if (thrown.kind === "luau") return new LuauError(thrown.phase, thrown.message);
  if (thrown.kind === "jouet") return new JouetError(thrown.code, thrown.message, thrown);
  return thrown.kind === "argument" ? new LuauArgumentError(thrown.message) : new Error(thrown.message);
};

export const usedKib = (memory: Int32Array): number =>
  memory.reduce((sum, _, slot) => sum + Atomics.load(memory, slot), 0);
