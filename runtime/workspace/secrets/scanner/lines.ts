type Test = (line: string) => boolean;

/** Tells which line a place in a text is on. A test is run once for each line, which may be megabytes long. */
export class LineIndex {
  readonly #text: string;
  readonly #starts = [0];
  readonly #verdicts = new Map<Test, Map<number, boolean>>();

  constructor(text: string) {
    this.#text = text;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) this.#starts.push(at + 1);
  }

  /** From 0. */
  indexAt(offset: number): number {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  startAt(offset: number): number {
    return this.#starts[this.indexAt(offset)] as number;
  }

  passesAt(offset: number, test: Test): boolean {
    const index = this.indexAt(offset);
    const verdicts = this.#verdicts.get(test) ?? new Map<number, boolean>();
    const end = (this.#starts[index + 1] ?? Infinity) - 1;
    const verdict = verdicts.get(index) ?? test(this.#text.slice(this.#starts[index], end));
    this.#verdicts.set(test, verdicts.set(index, verdict));
    return verdict;
  }
}
