import { Worker } from "node:worker_threads";
import { assetPath } from "../../runtime/base/assets.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import type { Bridge, Program } from "../../runtime/luau/program.ts";
import { type Answer, type FromWorker, pack, type Thrown, type ToWorker, unpack, type WorkerData } from "./messages.ts";

/** A run lost its thread, or its room there. That says nothing of the routine, so the run can be made again. */
export class WorkerDied extends JouetError {}

/** What one tenant has on a thread. */
interface Load {
  vms: number;
  kib: number;
}

interface Remote {
  tenant: string;
  load: Load;
  kib: number;
  bridge: Bridge;
  /** The last errors that its primitives threw, so that an uncaught one comes back as it was. */
  originals: Map<number, unknown>;
  /** It still counts until the thread says that it has ended, which a long library call puts off. */
  isAborted: boolean;
  resolve(values: unknown[]): void;
  reject(error: unknown): void;
}

const KEPT_ERRORS = 8;
const HELD_UP_MS = 500;

const errorOf = (thrown: Thrown, { originals }: Remote): unknown => {
  if (thrown.kind === "crowded") return new WorkerDied("failed", thrown.message, { fatal: true });
  return (thrown.kind === "jouet" && originals.get(thrown.original ?? 0)) || unpack(thrown);
};

/** One worker thread, seen from the main one. */
export class Thread {
  readonly tenants = new Map<string, Load>();
  isAlive = true;
  readonly #worker: Worker;
  readonly #vms = new Map<number, Remote>();
  /** When each VM that is running Luau, and not waiting for a primitive, began to. The oldest is first. */
  readonly #computing = new Map<number, number>();
  #lastId = 0;

  constructor(workerData: WorkerData) {
    // No variable of the service's is any of its business.
    this.#worker = new Worker(assetPath("worker.cjs"), { workerData, env: {} });
    let why: string | undefined;
    this.#worker.on("message", (message: FromWorker) => this.#receive(message));
    this.#worker.on("error", (error) => {
      why = messageOf(error);
    });
    this.#worker.on("exit", (code) => {
      Atomics.store(new Int32Array(workerData.memory), workerData.slot, 0);
      this.#die(why ?? `exit code ${code}`);
    });
  }

  get isHeldUp(): boolean {
    const [since = Infinity] = this.#computing.values();
    return performance.now() - since > HELD_UP_MS;
  }

  run(tenant: string, program: Program, bridge: Bridge): Promise<unknown[]> {
    const id = ++this.#lastId;
    const abort = (): void => this.#abort(id, bridge.signal.reason);
    return new Promise<unknown[]>((resolve, reject) => {
      bridge.signal.throwIfAborted();
      bridge.signal.addEventListener("abort", abort);
      this.#resume({ type: "start", id, program });
      const load = this.tenants.get(tenant) ?? { vms: 0, kib: 0 };
      load.vms++;
      this.tenants.set(tenant, load);
      this.#vms.set(id, { tenant, load, kib: 0, bridge, originals: new Map(), isAborted: false, resolve, reject });
    }).finally(() => bridge.signal.removeEventListener("abort", abort));
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }

  #resume(message: ToWorker): void {
    this.#worker.postMessage(message);
    this.#computing.set(message.id, performance.now());
  }

  #remove(id: number, { tenant, load }: Remote): void {
    if (--load.vms === 0) this.tenants.delete(tenant);
    this.#computing.delete(id);
    this.#vms.delete(id);
  }

  #abort(id: number, reason: unknown): void {
    const vm = this.#vms.get(id);
    if (!vm) return;
    vm.isAborted = true;
    vm.reject(reason);
    this.#worker.postMessage({ type: "abort", id } satisfies ToWorker);
  }

  #die(why: string): void {
    this.isAlive = false;
    for (const [id, vm] of this.#vms) {
      this.#remove(id, vm);
      vm.reject(new WorkerDied("failed", `its worker thread ended: ${why}`, { fatal: true }));
    }
  }

  #receive(message: FromWorker): void {
    const { id } = message;
    const vm = this.#vms.get(id);
    if (!vm) return;
    vm.load.kib += message.kib - vm.kib;
    vm.kib = message.kib;
    try {
      if (!vm.isAborted) for (const line of message.printed) vm.bridge.call("print", [line]);
    } catch (error) {
      this.#abort(id, error);
    }
    if (message.type === "call" && !vm.isAborted) void this.#call(id, vm, message.name, message.args);
    if (message.type === "end") this.#end(id, vm, message);
  }

  #end(id: number, vm: Remote, answer: Answer): void {
    this.#remove(id, vm);
    if ("values" in answer) vm.resolve(answer.values);
    else vm.reject(errorOf(answer.thrown, vm));
  }

  async #call(id: number, vm: Remote, name: string, args: unknown[]): Promise<void> {
    const reply = (answer: Answer): void => {
      if (this.#vms.has(id) && !vm.isAborted) this.#resume({ type: "reply", id, ...answer });
    };
    this.#computing.delete(id);
    try {
      reply({ values: await vm.bridge.call(name, args) });
    } catch (error) {
      if (vm.originals.size === KEPT_ERRORS) vm.originals.clear();
      vm.originals.set(++this.#lastId, error);
      reply({ thrown: pack(error, this.#lastId) });
    }
  }
}
