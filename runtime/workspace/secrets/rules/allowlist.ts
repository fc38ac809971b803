import type { AllowlistEntry } from "./config-file.ts";
import { patternOf } from "./pattern.ts";

export interface FileLocation {
  path: string;
  commit?: string | undefined;
}

export interface Candidate {
  secret: string;
  match: string;
  /** Whether the line that it starts on passes a test. */
  line(test: (line: string) => boolean): boolean;
}

export interface Allowlist {
  /** Empty for every rule. */
  targetRules: string[];
  /** Without a candidate: whether everything at this place is allowed. */
  allows(place: FileLocation, candidate?: Candidate): boolean;
}

type Check = (place: FileLocation, candidate: Candidate | undefined) => boolean;

const anyOf = (sources: string[], place: string): ((text: string) => boolean) => {
  const patterns = sources.map((source, index) => patternOf(source, `${place}[${index}]`));
  return (text) => patterns.some((pattern) => pattern().test(text));
};

export const allowlistOf = (entry: AllowlistEntry): Allowlist => {
  const { commits, paths, regexes, stopwords, regextarget, condition, targetrules, file } = entry;
  const fitsPath = anyOf(paths, `${file}: an allowlist's paths`);
  const fitsText = anyOf(regexes, `${file}: an allowlist's regexes`);
  const words = stopwords.map((word) => word.toLowerCase());
  const hasStopword = (lower: string): boolean => words.some((word) => lower.includes(word));
  const criteria: [string[], Check][] = [
    [commits, ({ commit = "" }) => commits.some((each) => each.toLowerCase() === commit)],
    [paths, ({ path }) => fitsPath(path)],
    [regexes, (_, found) => !!found && (regextarget === "line" ? found.line(fitsText) : fitsText(found[regextarget]))],
    [stopwords, (_, found) => !!found && hasStopword(found.secret.toLowerCase())],
  ];
  const checks = criteria.filter(([values]) => values.length > 0).map(([, check]) => check);
  const quantifier = condition === "and" && checks.length > 0 ? "every" : "some";
  return { targetRules: targetrules, allows: (place, found) => checks[quantifier]((check) => check(place, found)) };
};
