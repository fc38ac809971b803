import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Repo } from "./github/repo.ts";
import type { Sql } from "./store/sql.ts";

/** What changed on GitHub, as far as a waiting run can tell whether it is about its PR. */
export interface Wake {
  repo: string;
  number?: number | undefined;
  commit?: string | undefined;
  base?: string | undefined;
}

interface Messages {
  queued: undefined;
  /** A run's ID. */
  finished: string;
  /** The lane of a gate that a landing is waiting for. */
  awaited: string;
  wake: Wake;
  /** Its automations may have changed. */
  repository: Repo;
  installations: undefined;
}

/** Others on the store find these out by looking, soon enough. */
const LOCAL: (keyof Messages)[] = ["queued", "finished", "awaited"];

/** News for the parts of this service, and for other services on its store. None of it is needed to be right. */
export class Bus {
  readonly #id = randomUUID();
  readonly #sql: Sql;
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  send<Name extends keyof Messages>(name: Name, message: Messages[Name]): void {
    this.#emitter.emit(name, message);
    if (!LOCAL.includes(name)) this.#sql.broadcast?.(JSON.stringify([this.#id, name, message]));
  }

  /** Gives the way to stop listening. */
  on<Name extends keyof Messages>(name: Name, listener: (message: Messages[Name]) => void): () => void {
    this.#emitter.on(name, listener);
    return () => void this.#emitter.off(name, listener);
  }

  readonly receive = (text: string): void => {
    try {
      const [from, name, message] = JSON.parse(text) as [string, string, unknown];
      if (from !== this.#id) this.#emitter.emit(name, message);
    } catch {
      // It is from another program on the database, or from a version whose news reads differently.
    }
  };
}
