import { shownFlags, shownSpellings } from "./names.ts";
import { ArgvReader } from "./reader.ts";
import type { UsageArg, UsageSpec } from "./spec.ts";
import { splitAttached } from "./tokens.ts";

export interface Candidate {
  word: string;
  help?: string;
}

/** A shell shows a candidate on one line, with a tab before its help. */
const candidate = (word: string, help: string | undefined): Candidate => {
  const line = help?.trim().split("\n", 1)[0]?.replaceAll("\t", " ");
  return line ? { word, help: line } : { word };
};

/** `typed` is the value so far, and `lead` what comes before it in the same word. */
const choicesOf = (arg: UsageArg | undefined, typed: string, lead = ""): Candidate[] => {
  const cut = arg?.delimiter ? typed.lastIndexOf(arg.delimiter) : -1;
  const settled = cut < 0 ? "" : typed.slice(0, cut + (arg?.delimiter?.length ?? 0));
  return (arg?.choices ?? []).map((choice) =>
    candidate(`${lead}${settled}${choice}`, arg?.choiceHelp?.find((entry) => entry.choice === choice)?.help),
  );
};

const flagsOf = (spec: UsageSpec): Candidate[] =>
  shownFlags(spec).flatMap((flag) => shownSpellings(flag).map((spelling) => candidate(spelling, flag.help)));

const candidatesAt = (spec: UsageSpec, reader: ArgvReader, current: string): Candidate[] => {
  const { open } = reader;
  const dashed = current.startsWith("-") && !reader.flagsEnded;
  if (open && (!dashed || (open.taken === 0 && open.value.allowHyphenValues))) return choicesOf(open.value, current);
  if (dashed) {
    const [spelling, attached] = splitAttached(current);
    return attached === undefined
      ? flagsOf(spec)
      : choicesOf(reader.flags.get(spelling)?.value, attached, `${spelling}=`);
  }
  // Offering nothing for an argument without choices lets the shell offer files.
  if (reader.readyArg || reader.flagsEnded) return choicesOf(reader.readyArg, current);
  return flagsOf(spec).filter(({ word }) => word.startsWith("--"));
};

/** The whole words that `current` may become, after the words `before`. */
export const completeWords = (spec: UsageSpec, before: readonly string[], current: string): Candidate[] => {
  const reader = new ArgvReader(spec);
  for (const word of before) reader.read(word);
  return candidatesAt(spec, reader, current).filter(({ word }) => word.startsWith(current));
};
