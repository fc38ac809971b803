import { Worker } from "node:worker_threads";
import { assetPath } from "../../runtime/assets.ts";
import { JouetError, messageOf } from "../../runtime/errors.ts";
import type { Bridge, Program } from "../../runtime/luau/program.ts";
import { type Answer, type FromWorker, pack, type ToWorker, unpack, type WorkerData } from "./messages.ts";

/** The thread under a run ended. That says nothing of the routine, so the run can be made again. */
export class WorkerDied extends JouetError {}

interface Remote {
  bridge: Bridge;
  /** The last errors that its primitives threw, so that an uncaught one comes back as it was. */
  originals: Map<number, unknown>;
  isComputing: boolean;
  resolve(values: unknown[]): void;
  reject(error: unknown): void;
}

const KEPT_ERRORS = 8;

/** One worker thread, seen from the main one. */
export class Thread {
  /** How many of its VMs are running Luau, and not waiting for a primitive. */
  computing = 0;
  isAlive = true;
  readonly #worker: Worker;
  readonly #vms = new Map<number, Remote>();
  #lastId = 0;

  constructor(workerData: WorkerData) {
    // No variable of the service's is any of its business.
    this.#worker = new Worker(assetPath("worker.cjs"), { workerData, env: {} });
    this.#worker.on("message", (message: FromWorker) => this.#receive(message));
    this.#worker.on("error", (error) => this.#die(messageOf(error)));
    this.#worker.on("exit", (code) => this.#die(`exit code ${code}`));
  }

  run(program: Program, bridge: Bridge): Promise<unknown[]> {
    const id = ++this.#lastId;
    const abort = (): void => this.#abort(id, bridge.signal.reason);
    return new Promise<unknown[]>((resolve, reject) => {
      bridge.signal.throwIfAborted();
      bridge.signal.addEventListener("abort", abort);
      this.#post({ type: "start", id, program });
      const vm = { bridge, originals: new Map(), isComputing: false, resolve, reject };
      this.#vms.set(id, vm);
      this.#setComputing(vm, true);
    }).finally(() => bridge.signal.removeEventListener("abort", abort));
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }

  #post(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  #setComputing(vm: Remote, isComputing: boolean): void {
    this.computing += Number(isComputing) - Number(vm.isComputing);
    vm.isComputing = isComputing;
  }

  #remove(id: number): Remote | undefined {
    const vm = this.#vms.get(id);
    if (vm) this.#setComputing(vm, false);
    this.#vms.delete(id);
    return vm;
  }

  #abort(id: number, reason: unknown): void {
    this.#remove(id)?.reject(reason);
    this.#post({ type: "abort", id });
  }

  #die(why: string): void {
    this.isAlive = false;
    for (const id of this.#vms.keys())
      this.#remove(id)?.reject(new WorkerDied("failed", `its worker thread ended: ${why}`, { fatal: true }));
  }

  #receive(message: FromWorker): void {
    const { id } = message;
    const vm = this.#vms.get(id);
    if (!vm) return;
    try {
      for (const line of message.printed) vm.bridge.call("print", [line]);
    } catch (error) {
      this.#abort(id, error);
      return;
    }
    if (message.type === "call") void this.#call(id, vm, message.name, message.args);
    if (message.type !== "end") return;
    this.#remove(id);
    if ("values" in message) vm.resolve(message.values);
    else
      vm.reject(
        (message.thrown.kind === "jouet" && vm.originals.get(message.thrown.original ?? 0)) || unpack(message.thrown),
      );
  }

  async #call(id: number, vm: Remote, name: string, args: unknown[]): Promise<void> {
    const reply = (answer: Answer): void => {
      if (!this.#vms.has(id)) return;
      this.#post({ type: "reply", id, ...answer });
      this.#setComputing(vm, true);
    };
    this.#setComputing(vm, false);
    try {
      reply({ values: await vm.bridge.call(name, args) });
    } catch (error) {
      if (vm.originals.size === KEPT_ERRORS) vm.originals.clear();
      vm.originals.set(++this.#lastId, error);
      reply({ thrown: pack(error, this.#lastId) });
    }
  }
}
