import { JouetError } from "../errors.ts";

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|\\\r?\n|\\([\s\S])|([^\s'"\\]+)|(['"\\])/g;

/**
 * Splits at spaces as a shell does, with its quotes and backslashes. Nothing else is special:
 * `$HOME`, `*` and `;` are text, and `#12` is a PR, not a comment.
 */
export const splitWords = (text: string, name: string): string[] => {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, space, single, double, escaped, bare, open] of text.matchAll(PIECE)) {
    if (open)
      throw new JouetError(
        "usage",
        `${name} ${open === "\\" ? "ends in a backslash" : `has a ${open} that is never closed`}`,
      );
    const piece = single ?? double?.replace(/\\(?:\r?\n|([$`"\\]))/g, "$1") ?? escaped ?? bare;
    if (piece !== undefined) word = (word ?? "") + piece;
    if (space === undefined || word === undefined) continue;
    words.push(word);
    word = undefined;
  }
  return word === undefined ? words : [...words, word];
};
