import { isTable } from "../base/collections.ts";
import { EXIT, JouetError } from "../base/errors.ts";
import { plural } from "../base/text/words.ts";
import type { FieldWatch, ReturnValues } from "../luau/program.ts";
import type { Primitive, WriteFailure } from "../primitives/declaration.ts";

type Table = Record<string, unknown>;
type Path = FieldWatch["path"];

interface FailedWrite {
  id: number;
  /** The write, and why it failed. */
  text: string;
  /** Whether it was a write to the work tree, and not to another machine. */
  isLocal: boolean;
  /** Whether the run lists it even after the routine has dealt with it. */
  isAlwaysListed: boolean;
  /** What the routine was given, until it deals with the failure. */
  unread: { answer: Table; fields: string[] } | undefined;
}

/** Whether some door shows this exit code as a run that went well. */
export const passesForSuccess = (exitCode: number): boolean =>
  exitCode === EXIT.ok || exitCode === EXIT.act || exitCode === EXIT.waiting;

export const failedWriteNotice = (text: string): string => `a write failed: ${text}`;

/** Every table in `value`, with the keys that lead to it as Luau counts them. */
function* tablesIn(value: unknown, path: Path): Generator<[Table, Path]> {
  if (!isTable(value)) return;
  yield [value, path];
  for (const [key, item] of Object.entries(value)) {
    yield* tablesIn(item, [...path, Array.isArray(value) ? Number(key) + 1 : key]);
  }
}

/** One watch for each table of the answer that holds any of the fields. */
const watchesOn = (answer: Table, at: Path, id: number, fields: string[]): FieldWatch[] =>
  [...tablesIn(answer, [])].flatMap(([table, path]) => {
    const prefix = path.map((step) => `${typeof step === "number" ? "*" : step}.`).join("");
    const keys = Object.keys(table).filter((key) => table[key] != null && fields.includes(prefix + key));
    return keys.length > 0 ? { id, path: [...at, ...path], keys } : [];
  });

const isCopyOf = (answer: Table, table: Table): boolean =>
  Object.entries(answer).every(
    ([key, value]) => value === undefined || typeof value === "object" || table[key] === value,
  );

/** The writes of one run that were refused or lost, and whether the routine has dealt with each. */
export class FailedWrites {
  readonly #writes: FailedWrite[] = [];

  /** Marks the start of a called routine, for `afterCall`. */
  get count(): number {
    return this.#writes.length;
  }

  get listed(): string[] {
    return this.#writes.filter(({ isAlwaysListed, unread }) => isAlwaysListed || unread).map(({ text }) => text);
  }

  /** The error for the writes that the routine has not dealt with. It names the first; the run's notices name the rest. */
  get ignoredError(): JouetError | undefined {
    const [first, ...rest] = this.#writes.filter(({ unread }) => unread);
    if (!first) return undefined;
    const others = rest.length > 0 ? ` (and ${plural(rest.length, "other")})` : "";
    return new JouetError(first.isLocal ? "failed" : "remote", failedWriteNotice(first.text) + others, {
      hint: "the routine went on without reading the answer's `status` or `ok`; if the failure is expected, check for it",
    });
  }

  /** A failure that is raised cannot be overlooked: the routine catches it, or the run ends. */
  addRaised(text: string): void {
    this.#writes.push({ id: this.count, text, isLocal: false, isAlwaysListed: true, unread: undefined });
  }

  /** Records a failure that is only an answer, and gives that answer with the watches that tell when it is read. */
  addAnswered(primitive: Primitive, answer: Table, { write, reason, fields }: WriteFailure): ReturnValues {
    const id = this.count;
    const isLocal = primitive.capability === "fs.write";
    const isAlwaysListed = primitive.kind === "function" ? Boolean(primitive.preview) : primitive.writes === "at once";
    this.#writes.push({ id, text: `${write}: ${reason}`, isLocal, isAlwaysListed, unread: { answer, fields } });
    return Object.assign([answer], { watches: watchesOn(answer, [1], id, fields) });
  }

  markRead(id: number): void {
    const write = this.#writes[id];
    if (write) write.unread = undefined;
  }

  /**
   * What `joue.call` returns. A called routine may leave a failure to its caller by returning the write's answer, or by
   * failing in turn. The caller has then dealt with it if it takes the exit code or reads the result.
   */
  afterCall(since: number, result: unknown, exitCode: number, isExitCodeDropped: boolean): ReturnValues {
    const during = this.#writes.slice(since);
    const last = during.at(-1);
    if (!last) return [result, exitCode];
    if (passesForSuccess(exitCode)) {
      return Object.assign([result, exitCode], { watches: this.#watchReturnedAnswers(during, result) });
    }
    for (const { id } of during) this.markRead(id);
    if (!isExitCodeDropped) return [result, exitCode];
    const answer = isTable(result) ? result : {};
    last.unread = { answer, fields: Object.keys(answer) };
    return Object.assign([result, exitCode], { watches: watchesOn(answer, [1], last.id, last.unread.fields) });
  }

  #watchReturnedAnswers(writes: FailedWrite[], result: unknown): FieldWatch[] {
    const left = writes.flatMap(({ id, unread }) => (unread ? { id, ...unread } : []));
    const watches: FieldWatch[] = [];
    for (const [table, path] of tablesIn(result, [1])) {
      if (left.length === 0) break;
      const at = left.findIndex(({ answer }) => isCopyOf(answer, table));
      const [found] = at < 0 ? [] : left.splice(at, 1);
      if (found) watches.push(...watchesOn(table, path, found.id, found.fields));
    }
    return watches;
  }
}
