import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { JouetError } from "../../runtime/base/errors.ts";
import type { Program } from "../../runtime/luau/program.ts";
import { sharedWatchdog } from "../../runtime/luau/shared-watchdog.ts";
import { runProgram } from "../../runtime/routine/engine.ts";
import {
  type Answer,
  Crowded,
  type FromWorker,
  pack,
  SHARES,
  type ToWorker,
  unpack,
  usedKib,
  type WorkerData,
} from "./messages.ts";

// A worker thread: it holds VMs, and nothing that a routine could use. Every primitive is a message to the main thread.

const port = parentPort as MessagePort;
const { memory: shared, slot, mostKib } = workerData as WorkerData;
const memory = new Int32Array(shared);

/** What a VM starts with. */
const START_KIB = 1024;
const LARGE_KIB = 16 * 1024;
const MOST_HELD_CHARACTERS = 64 * 1024;

class Vm {
  readonly controller = new AbortController();
  onReply: ((answer: Answer) => void) | undefined;
  readonly #id: number;
  readonly #originals = new WeakMap<object, number | undefined>();
  #printed: unknown[] = [];
  #heldCharacters = 0;
  #kib = 0;

  constructor(id: number) {
    this.#id = id;
  }

  async run(program: Program): Promise<void> {
    this.#hold(START_KIB);
    const bridge = {
      call: (name: string, args: unknown[]) =>
        name === "print" ? this.#print(args[0] as string) : this.#call(name, args),
      now: Date.now,
      signal: this.controller.signal,
      watchdog: sharedWatchdog,
      onGrow: (bytes: number) => this.#grow(Math.ceil(bytes / 1024), program.chunk.name),
    };
    const answer = await runProgram(program, bridge).then(
      (values) => ({ values }),
      (error) => ({ thrown: pack(error, this.#originals.get(error)) }),
    );
    this.#hold(0);
    this.#send({ type: "end", ...answer });
  }

  #hold(kib: number): void {
    Atomics.add(memory, slot, kib - this.#kib);
    this.#kib = kib;
  }

  #grow(kib: number, file: string): void {
    const isLarge = kib > LARGE_KIB;
    if (usedKib(memory) - this.#kib + kib > mostKib * (isLarge ? SHARES.large : 1)) {
      throw new (isLarge ? JouetError : Crowded)(
        "failed",
        `${file}: memory limit exceeded: the service's routines may hold ${mostKib / 1024} MiB together`,
        { fatal: true },
      );
    }
    this.#hold(kib);
  }

  #print(line: string): unknown[] {
    this.#printed.push(line);
    this.#heldCharacters += line.length + 16;
    if (this.#heldCharacters > MOST_HELD_CHARACTERS) this.#send({ type: "print" });
    return [];
  }

  async #call(name: string, args: unknown[]): Promise<unknown[]> {
    const answer = await new Promise<Answer>((resolve) => {
      this.onReply = resolve;
      this.#send({ type: "call", name, args });
    });
    if ("values" in answer) return answer.values;
    const error = unpack(answer.thrown);
    if (answer.thrown.kind === "jouet") this.#originals.set(error, answer.thrown.original);
    throw error;
  }

  #send(message: object): void {
    port.postMessage({ ...message, id: this.#id, printed: this.#printed, kib: this.#kib } as FromWorker);
    this.#printed = [];
    this.#heldCharacters = 0;
  }
}

const vms = new Map<number, Vm>();

port.on("message", (message: ToWorker) => {
  const { id } = message;
  if (message.type === "reply") vms.get(id)?.onReply?.(message);
  else if (message.type === "abort") vms.get(id)?.controller.abort(new JouetError("interrupted", "aborted"));
  else {
    const vm = new Vm(id);
    vms.set(id, vm);
    void vm.run(message.program).finally(() => vms.delete(id));
  }
});
