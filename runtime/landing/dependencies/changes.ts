import { linesOf, quotedLines } from "../text/quotations.ts";
import { type Evidence, evidenceOfChange } from "./versions.ts";

export const DEPENDENCY_BOTS = ["dependabot[bot]", "renovate[bot]"];

/** The places in which a bot says what it updates. */
export interface PrTexts {
  title: string;
  description: string;
  messages: string[];
}

/** A dependency's old and new version, as some place in the PR gives them. */
export interface Change {
  name: string;
  from: string;
  to: string;
}

/** All that a PR shows of one dependency. */
export interface Dependency {
  name: string;
  /** False for a name that is only mentioned, such as a Maven property's or one in an outdated title. */
  isListed: boolean;
  changes: Change[];
  evidence: Evidence[];
}

/** A text's lines, with a blank in place of each that quotes someone else. */
export const ownLines = (text: string): string[] => {
  const lines = linesOf(text);
  const isQuoted = quotedLines(lines);
  return lines.map((line, index) => (isQuoted[index] ? "" : line.trim()));
};

/** The name in `[name](URL)` or in backticks, less Python's extras and the spacer that Renovate puts after an `@`. */
export const plainName = (text: string): string =>
  text
    .replaceAll("&#8203;", "")
    .match(/[^\s[\]`"']+/)?.[0]
    ?.toLowerCase() ?? "";

/** The version that a text starts with: up to the sentence's end, a directory, a group or a remark. */
export const leadingVersion = (text: string): string =>
  (text.split(/\.(?: |$)| (?:[([]|(?!and |or )[a-uw-z]|via |- )/i)[0] ?? "").replaceAll("`", "").trim();

/** The change in "Bump qs from 1.0 to 1.1 in /web", "Updates `qs` from ..." or "Update qs requirement from ...". */
export const changeInSentence = (sentence: string): Change[] => {
  const [, subject, from, rest] = sentence.match(/^(.+?) from (.{1,200}?) to (.+)/) ?? [];
  if (!subject || !from || !rest) return [];
  const words = subject.split(" ").filter((word) => !/^(?:requirement|dependency|set)$/.test(word));
  return [{ name: plainName(words.at(-1) ?? ""), from: from.replaceAll("`", ""), to: leadingVersion(rest) }];
};

const cellsOf = (row: string): string[] => row.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));

/** A table's row, by the lower-case headings of its columns. */
export type Row = Map<string, string>;

/** The rows of every Markdown table in these lines. */
export const tableRows = (lines: string[]): Row[] => {
  let headings: string[] | undefined;
  return lines.flatMap((line) => {
    if (!line.startsWith("|")) headings = undefined;
    else if (!headings) headings = cellsOf(line.toLowerCase());
    else if (!/^[|:\s-]+$/.test(line)) return [new Map(cellsOf(line).map((cell, at) => [headings?.[at] ?? "", cell]))];
    return [];
  });
};

/** The change in a row that has a `Change` column, or `From` and `To`. */
export const changeInRow = (row: Row): Change[] => {
  const [, from = row.get("from"), to = row.get("to")] = row.get("change")?.match(/`([^`]+)` (?:->|→) `([^`]+)`/) ?? [];
  if (!from || !to) return [];
  return [{ name: plainName(row.get("package") ?? ""), from: from.replaceAll("`", ""), to: to.replaceAll("`", "") }];
};

/** Python spells a name with any of these. */
const comparable = (name: string): string => name.replace(/[_.]/g, "-");

/** The dependencies of one PR, in which each place that names one adds to what is known of it. */
export class Dependencies {
  readonly #byName = new Map<string, Dependency>();

  get all(): Dependency[] {
    return [...this.#byName.values()];
  }

  /** A title may give Maven's `group:artifact` as `artifact` alone. */
  #find(name: string): Dependency[] {
    const exact = this.#byName.get(comparable(name));
    return exact ? [exact] : this.all.filter((dependency) => dependency.name.endsWith(`:${name}`));
  }

  #add(name: string, isListed: boolean): Dependency {
    const dependency = this.#byName.get(comparable(name)) ?? { name, isListed, changes: [], evidence: [] };
    this.#byName.set(comparable(name), dependency);
    return dependency;
  }

  /** Adds an entry of the bot's own list. The whole list comes before any change from elsewhere. */
  list(name: string): Dependency {
    return this.#add(name, true);
  }

  addChange(change: Change): void {
    const known = this.#find(change.name);
    for (const dependency of known.length > 0 ? known : [this.#add(change.name, false)]) {
      dependency.changes.push(change);
      dependency.evidence.push(evidenceOfChange(change.from, change.to));
    }
  }
}
