import type { UsageFlag } from "./spec.ts";

/** One flag within a word. `flag` is absent for the built-in help. */
export interface FlagToken {
  flag: UsageFlag | undefined;
  spelling: string;
  attached: string | undefined;
}

export const isFlagLike = (word: string): boolean => word.length > 1 && word.startsWith("-");

export const isNegativeNumber = (word: string): boolean => /^-(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(word);

/** `--name=value` as its two halves. */
export const splitAttached = (word: string): [spelling: string, attached: string | undefined] => {
  const equals = word.indexOf("=");
  return equals < 0 ? [word, undefined] : [word.slice(0, equals), word.slice(equals + 1)];
};

const longMention = (word: string, flags: Map<string, UsageFlag>): FlagToken[] | undefined => {
  const [spelling, attached] = splitAttached(word);
  const flag = spelling.length > 2 ? flags.get(spelling) : undefined;
  return flag || spelling === "--help" ? [{ flag, spelling, attached }] : undefined;
};

const shortMentions = (word: string, flags: Map<string, UsageFlag>): FlagToken[] | undefined => {
  const mentions: FlagToken[] = [];
  let end = 1;
  for (const letter of word.slice(1)) {
    const spelling = `-${letter}`;
    const flag = flags.get(spelling);
    if (!flag && letter !== "h") return undefined;
    end += letter.length;
    const takesRest = flag?.value && end < word.length;
    mentions.push({ flag, spelling, attached: takesRest ? word.slice(end).replace(/^=/, "") : undefined });
    if (takesRest) break;
  }
  return mentions;
};

/** The flags that a flag-like word names; nothing if any part of it is unknown, so a bundle applies whole or not at all. */
export const mentionsIn = (word: string, flags: Map<string, UsageFlag>): FlagToken[] | undefined =>
  word.startsWith("--") ? longMention(word, flags) : shortMentions(word, flags);
