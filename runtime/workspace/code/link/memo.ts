const DEEPEST = 200;

/** A memo table that survives recursion: a lookup that leads back to itself, or goes too deep, gives nothing. */
export class Memo<Answer> {
  readonly #known = new Map<object, Map<string, Answer[]>>();
  #depth = 0;

  clear(): void {
    this.#known.clear();
  }

  answer(subject: object, question: string, work: () => Answer[]): Answer[] {
    let answers = this.#known.get(subject);
    if (!answers) {
      answers = new Map();
      this.#known.set(subject, answers);
    }
    const known = answers.get(question);
    if (known || this.#depth > DEEPEST) return known ?? [];
    answers.set(question, []);
    this.#depth++;
    const answer = work();
    this.#depth--;
    answers.set(question, answer);
    return answer;
  }
}
