import { proseLines } from "../text/prose.ts";

// Finds what a description says that its PR depends on.

/** After a task list's box, an emoji or "This PR", if there is one. */
const MARKER = /^(?:\[[ x]\])?[^\p{L}\p{N}]{0,8}(?:note: )?(?:(?:this|it)(?: \w+){0,3} )?depends([- _])(?:up)?on\b:?/iu;
const REFERENCE = /#\d+$|^https?:\/\/|\/pull\/\d/;
/** What may stand before a reference, or between two. */
const FILLER = /^(and|&|\+|the|following|prs?|pull|requests?|issues?|\[|\]|\[x\])$/i;
const NOTHING = /^(none|nothing|no|n\/?a|-+|—)$/i;

/** A remark in brackets is dropped, unless it is a reference itself. */
const wordsOf = (text: string): string[] =>
  text
    .replace(/\(([^()]*)\)/g, (_, inside: string) =>
      /^\S+$/.test(inside) && REFERENCE.test(inside) ? ` ${inside} ` : " ",
    )
    .split(/[\s,;]+/)
    .map((word) => word.replace(/([.:!?…]{1,3}|['’]s)$/, "").replace(/^(GH-|PR#)(?=\d)/i, "#"))
    .filter((word) => word !== "" && !FILLER.test(word));

/** In "#6 and #7, fixes #9" the last is no dependency. */
const leadingReferences = (words: string[]): string[] => {
  const end = words.findIndex((word) => !REFERENCE.test(word));
  return end < 0 ? words : words.slice(0, end);
};

export interface Reference {
  word: string;
  /** Written as the trailer, `Depends-On`, and not as words that may be about something else. */
  isTrailer: boolean;
}

/** A trailer's first word is given even if it is no reference, so that a misspelt one is not passed over. */
const referencesAfter = (words: string[], isTrailer: boolean): string[] => {
  const [first = "none"] = words;
  const leading = leadingReferences(words);
  return leading.length === 0 && isTrailer && !NOTHING.test(first) ? [first] : leading;
};

export const referencesIn = (description: string): Reference[] => {
  const references = new Map<string, Reference>();
  const add = (words: string[], isTrailer: boolean): void => {
    for (const word of words) references.set(word, { word, isTrailer });
  };
  /** Set below a marker that has nothing after it, where a list may follow. */
  let list: { isTrailer: boolean } | undefined;
  for (const line of proseLines(description).map((each) => each.trim())) {
    const marker = line.match(MARKER);
    const words = wordsOf(line.slice(marker?.[0].length));
    if (marker) {
      const isTrailer = marker[1] !== " ";
      add(referencesAfter(words, isTrailer), isTrailer);
      list = words.length === 0 ? { isTrailer } : undefined;
    } else if (list) {
      // An item may name the PR first, as in "the axle: #2". A template's next line may be "Fixes #9".
      const item = leadingReferences(wordsOf(line.replace(/^(?!(?:fix|clos|resolv|ref|see|relat))[^#:]*: /i, "")));
      add(item, list.isTrailer);
      if (item.length === 0) list = undefined;
    }
  }
  return [...references.values()];
};
