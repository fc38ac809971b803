import { setImmediate } from "node:timers/promises";
import { extract } from "../../code/extract.ts";
import type { Definition, FileFacts } from "../../code/syntax/facts.ts";
import type { Sources } from "./sources.ts";

const LONGEST_FILE = 4 * 1024 * 1024;

type Facts = Pick<FileFacts, "definitions" | "imports" | "exports" | "references">;

export interface SourceFile extends Facts {
  path: string;
  text: string;
  lines: string[];
  /** The definitions directly in this one, or at the top. */
  within(parent: Definition | undefined): Definition[];
}

/** A function that works out its answer once for each key. */
export const memoize = <K, V>(make: (key: K) => V): ((key: K) => V) => {
  const made = new Map<K, V>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as V;
  };
};

const NOTHING: Facts = { definitions: [], imports: [], exports: [], references: [] };

/** Reads and parses each of a package's files at most once. */
export class SourceReader {
  readonly sources: Sources;
  readonly showsPrivate: boolean;
  /** What the answer may lack, and why. */
  readonly notes: string[] = [];
  parsedCharacters = 0;
  readonly #signal: AbortSignal;
  readonly #files = new Map<string, Promise<SourceFile>>();

  constructor(sources: Sources, showsPrivate: boolean, signal: AbortSignal) {
    this.sources = sources;
    this.showsPrivate = showsPrivate;
    this.#signal = signal;
  }

  readonly text = memoize((path: string): string => this.sources.text(path) ?? "");

  /** `prepare` may change the text that is parsed, as long as each line stays in its place. */
  file(path: string, prepare = (text: string): string => text): Promise<SourceFile> {
    const file = this.#files.get(path) ?? this.#parse(path, prepare);
    this.#files.set(path, file);
    return file;
  }

  async #parse(path: string, prepare: (text: string) => string): Promise<SourceFile> {
    // Parsing never waits, so an interrupt would not be heard.
    await setImmediate();
    this.#signal.throwIfAborted();
    const isTooLong = this.text(path).length > LONGEST_FILE;
    if (isTooLong) this.notes.push(`${path} is larger than 4 MiB, and was not read`);
    const text = isTooLong ? "" : this.text(path);
    this.parsedCharacters += text.length;
    const extraction = (await extract(path, prepare(text))) ?? NOTHING;
    const members = memoize((_parent: Definition | undefined): Definition[] => []);
    for (const each of extraction.definitions) members(extraction.definitions[each.parent ?? -1]).push(each);
    return { ...extraction, path, text, lines: text.split("\n"), within: members };
  }
}
