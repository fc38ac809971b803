import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { JouetError, messageOf } from "../errors.ts";
import { followLinks } from "../fs/paths.ts";
import { holdingSignals } from "../process/interrupt.ts";
import { type Content, type Entry, readEntry } from "./disk.ts";
import type { Change } from "./plan.ts";

const isSame = (a: Entry, b: Entry): boolean =>
  typeof a === "string" || typeof b === "string" ? a === b : a.bytes === b.bytes && a.access?.mode === b.access?.mode;

const changedSince = (path: string): JouetError =>
  new JouetError("precondition", `${path} changed while the edit was being made, so no file was changed`, {
    hint: "read it again, and repeat the edit",
  });

const attempt = (action: () => void): void => {
  try {
    action();
  } catch {
    // Each caller says why it can do without.
  }
};

const writeNew = (path: string, { bytes, access }: Content): void => {
  writeFileSync(path, bytes, { encoding: "latin1", flag: "wx", mode: access ? 0o600 : 0o666 });
  if (!access) return;
  const { uid, gid } = statSync(path);
  // Only root can give a file away, and the edit is of more use than the owner.
  if (uid !== access.uid || gid !== access.gid) attempt(() => chownSync(path, access.uid, access.gid));
  chmodSync(path, access.mode);
};

/** Node hears of a signal only when its loop polls, which it has done by the second turn. */
const heedSignals = async (signal: AbortSignal): Promise<void> => {
  await setImmediate();
  await setImmediate();
  signal.throwIfAborted();
};

/** The writing of one plan, with all that it takes to undo it. */
export class Transaction {
  readonly #changes: Change[];
  readonly #prefix = `.jouet-${process.pid}-${Math.random().toString(36).slice(2)}`;
  readonly #temporaries = new Map<Change, string>();
  readonly #checkedDirectories = new Set<string>();
  readonly #newDirectories: string[] = [];
  readonly #done: Change[] = [];
  readonly #unrestored: string[] = [];
  #count = 0;

  constructor(changes: Change[]) {
    this.#changes = changes;
  }

  /** Writes every file beside its place, and only then renames each. On any failure or an abort, undoes it all. */
  commit(signal: AbortSignal): Promise<void> {
    // At the abort itself, since a door need not wait for this call before it exits.
    const undo = (): void => this.#undo();
    return holdingSignals(async () => {
      signal.addEventListener("abort", undo);
      try {
        await heedSignals(signal);
        this.#forEach((change) => this.#stage(change));
        await heedSignals(signal);
        this.#forEach((change) => this.#swap(change));
        await heedSignals(signal);
      } catch (error) {
        this.revert();
        throw error;
      } finally {
        signal.removeEventListener("abort", undo);
      }
    });
  }

  /** Puts back bytes and modes, and removes what was created. */
  revert(): void {
    this.#undo();
    if (this.#unrestored.length === 0) return;
    throw new JouetError("failed", `the edit was undone, except for ${this.#unrestored.join("; ")}`, { fatal: true });
  }

  #forEach(step: (change: Change) => void): void {
    for (const change of this.#changes) {
      try {
        step(change);
      } catch (error) {
        if (error instanceof JouetError) throw error;
        throw new JouetError("failed", `cannot write ${change.path}, so no file was changed: ${messageOf(error)}`);
      }
    }
  }

  /** One at a time, as a recursive call that fails does not say which directories it made. */
  #makeDirectory(directory: string): void {
    if (existsSync(directory)) return;
    this.#makeDirectory(dirname(directory));
    mkdirSync(directory);
    this.#newDirectories.push(directory);
  }

  #writeBeside(change: Change, content: Content): void {
    const temporary = join(dirname(change.real), `${this.#prefix}-${this.#count++}.tmp`);
    this.#temporaries.set(change, temporary);
    writeNew(temporary, content);
  }

  #stage(change: Change): void {
    const { real, path, before, after } = change;
    if (isSame(before, after)) return;
    const directory = dirname(real);
    if (!this.#checkedDirectories.has(directory)) {
      // A directory that has become a link would lead somewhere that the plan never looked.
      if (followLinks(directory) !== directory) throw changedSince(path);
      this.#makeDirectory(directory);
      this.#checkedDirectories.add(directory);
    }
    if (typeof after !== "string") this.#writeBeside(change, after);
  }

  /** Renames the change's temporary file into place; with none, removes the file. */
  #put(change: Change): void {
    const temporary = this.#temporaries.get(change);
    if (temporary) renameSync(temporary, change.real);
    else rmSync(change.real, { force: true });
    this.#temporaries.delete(change);
  }

  #swap(change: Change): void {
    if (!isSame(readEntry(change.real), change.before)) throw changedSince(change.path);
    if (isSame(change.before, change.after)) return;
    this.#put(change);
    this.#done.push(change);
  }

  #restore(change: Change): void {
    if (typeof change.before !== "string") {
      // A check may have removed the directory.
      mkdirSync(dirname(change.real), { recursive: true });
      this.#writeBeside(change, change.before);
    }
    this.#put(change);
  }

  #dropTemporaries(): void {
    // One that was never created cannot be removed.
    for (const temporary of this.#temporaries.values()) attempt(() => rmSync(temporary));
    this.#temporaries.clear();
  }

  #undo(): void {
    this.#dropTemporaries();
    for (const change of this.#done.splice(0).reverse()) {
      try {
        this.#restore(change);
      } catch (error) {
        this.#unrestored.push(`${change.path}: ${messageOf(error)}`);
      }
    }
    this.#dropTemporaries();
    // A directory stays if something else has put a file in it.
    for (const directory of this.#newDirectories.splice(0).reverse()) attempt(() => rmdirSync(directory));
  }
}
