import { fitsWildcard } from "../../text/glob.ts";
import { quoteWord } from "../../text/words.ts";
import { ghPr } from "../pr/judge.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { type Hold, stuck } from "./landing.ts";

// The labels and titles with which people say "not yet".

/** In lower case, with one space for any punctuation or emoji. */
const wordsOf = (text: string): string =>
  text
    .toLowerCase()
    .replace(/['’]/g, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

const DO_NOT_MERGE = "do ?not ?merge|dont ?merge|dnm";
/** As in `DO NOT MERGE`, `do-not-merge/hold` and `status: WIP`, but not `wipe`. */
const BLOCKING_LABEL = new RegExp(`(^| )((${DO_NOT_MERGE})( |$)|(wip|work in progress)$)`);
const BLOCKING_TITLE = new RegExp(`^(${DO_NOT_MERGE}|wip)(?= |$)`);

/** `patterns` replace the defaults, which also look at the title. */
export const blockerHold = (patterns: string[], pr: Snapshot): Hold | undefined => {
  const isBlocking = (label: string): boolean =>
    patterns.length === 0
      ? BLOCKING_LABEL.test(wordsOf(label))
      : patterns.some((pattern) => fitsWildcard(pattern.toLowerCase(), label.toLowerCase()));
  const label = pr.labels?.find(isBlocking);
  if (label !== undefined) {
    const remove = `${ghPr("edit", pr)} --remove-label ${quoteWord(label)}`;
    return stuck("blocked_by_label", `It carries the label ${label}`, remove);
  }
  const [marker] = (patterns.length === 0 && wordsOf(pr.title).match(BLOCKING_TITLE)) || [];
  return marker
    ? stuck("blocked_by_title", `Its title starts with ${marker.toUpperCase()}`, ghPr("edit", pr))
    : undefined;
};
