import { type Matcher, RE2JS, RE2JSSyntaxException } from "re2js";
import { JouetError } from "../../../base/errors.ts";
import { once } from "../../../base/once.ts";
import type { Span } from "./rule.ts";

export type Pattern = () => RE2JS;

/** Compiled when first used. An error says where the pattern is and never quotes it, as it may hold a secret. */
export const patternOf = (source: string, place: string): Pattern =>
  once(() => {
    try {
      return RE2JS.compile(source);
    } catch (error) {
      const why = error instanceof RE2JSSyntaxException ? error.getDescription() : "it is too large";
      throw new JouetError("precondition", `${place} is not an RE2 pattern: ${why}`);
    }
  });

export interface Match {
  whole: Span;
  secret: Span;
}

/** The prefix of most of gitleaks' rules. It is dropped: it only moves a match's start, and slows the search. */
const LEAD = /^(\(\?i\))?\[\\w\.-\]\{0,50\}\?(?=\()/;
const LEAD_LENGTH = 50;

const FIRST_WINDOW = 512;
/** Stands for the text past a window, so that `$` does not match at its edge. */
const MORE = "\0";

/**
 * A search may read far past the match that it settles on, so searching the whole text again after each match
 * could take quadratic time. It reads a window instead, which grows until a match ends well inside it.
 */
const nextMatch = (regex: RE2JS, text: string, from: number): { matcher: Matcher; offset: number } | undefined => {
  // One character is kept for `\b` and `^` to look back at.
  const offset = Math.max(0, from - 1);
  for (let size = FIRST_WINDOW; ; size *= 4) {
    const isLast = offset + size >= text.length;
    const window = isLast ? text.slice(offset) : text.slice(offset, offset + size) + MORE;
    const matcher = regex.matcher(window);
    // `test` is ten times as fast as `find`.
    const isFound = regex.test(window) && matcher.find(from - offset);
    if (isFound && (isLast || matcher.end() <= size / 2)) return { matcher, offset };
    if (isLast) return undefined;
  }
};

const secretGroupOf = (matcher: Matcher, wanted: number | undefined): number => {
  if (wanted) return wanted;
  for (let group = 1; group <= matcher.groupCount(); group++) if (matcher.group(group)) return group;
  return 0;
};

const leadStart = (text: string, floor: number, start: number): number => {
  let at = start;
  while (at > floor && start - at < LEAD_LENGTH && /[\w.-]/.test(text.charAt(at - 1))) at--;
  return at;
};

/** Finds a rule's matches, in time that is linear in the text. */
export const searcherOf = (source: string, secretGroup: number | undefined, place: string) => {
  const pattern = patternOf(source.replace(LEAD, "$1"), place);
  const hasLead = LEAD.test(source);
  return function* (text: string): Generator<Match> {
    const regex = pattern();
    if ((secretGroup ?? 0) > regex.groupCount()) {
      throw new JouetError("precondition", `${place} has no group ${secretGroup} for \`secretGroup\``);
    }
    if (!regex.test(text)) return;
    for (let from = 0; from < text.length; ) {
      const found = nextMatch(regex, text, from);
      if (!found) return;
      const { matcher, offset } = found;
      const spanOf = (group: number): Span => ({
        start: offset + matcher.start(group),
        end: offset + matcher.end(group),
      });
      const whole = spanOf(0);
      if (hasLead) whole.start = leadStart(text, from, whole.start);
      const group = secretGroupOf(matcher, secretGroup);
      const secret = group === 0 ? whole : spanOf(group);
      if (secret.end > secret.start) yield { whole, secret };
      from = Math.max(whole.end, from + 1);
    }
  };
};
