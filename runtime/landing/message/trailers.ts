import type { MessageLine } from "../text/markdown.ts";

const TRAILER = /^[a-z][a-z\d-]*:[ \t]+\S/i;
/** `Signed-off-by`, `Co-authored-by` and their like, which are trailers wherever they stand. */
const CREDIT = /^([a-z][a-z-]*-by):[^<>]*<([^<>]+)>\s*$/i;
const CONTINUATION = /^[ \t]+\S/;
/** Footers that people write among trailers. To git they are prose, and one of them can void the whole block. */
const OTHER_FOOTER = /^(?:BREAKING CHANGE:|[A-Za-z]+ [\w./-]*#\d)/;

const isBlank = ({ text }: MessageLine): boolean => text.trim() === "";

/** Where the closing paragraphs start that hold nothing but footers. */
const startOfFooters = (lines: MessageLine[]): number => {
  let start = lines.length;
  let hasFooterAbove = true;
  for (const [index, line] of [...lines.entries()].reverse()) {
    if (isBlank(line)) {
      if (!hasFooterAbove) return start;
      start = index;
      continue;
    }
    hasFooterAbove = TRAILER.test(line.text) || OTHER_FOOTER.test(line.text);
    if (line.isQuoted || !(hasFooterAbove || CONTINUATION.test(line.text))) return start;
  }
  return hasFooterAbove ? 0 : start;
};

/** Takes the closing trailers, and the credits anywhere, out of a text. A folded trailer stays one entry. */
export const splitTrailers = (lines: MessageLine[]): { prose: MessageLine[]; trailers: string[] } => {
  const footersStart = startOfFooters(lines);
  const prose: MessageLine[] = [];
  const trailers: string[] = [];
  let followsTrailer = false;
  for (const [index, line] of lines.entries()) {
    const isFooter = index >= footersStart;
    if (isFooter && followsTrailer && CONTINUATION.test(line.text)) {
      trailers.push(`${trailers.pop()}\n${line.text.trimEnd()}`);
      continue;
    }
    const isTrailer = !line.isQuoted && (isFooter ? TRAILER : CREDIT).test(line.text);
    const doublesBlankLine = followsTrailer && isBlank(line) && !prose.at(-1)?.text.trim();
    if (isTrailer) trailers.push(line.text.trimEnd().replace(/:[ \t]*/, ": "));
    else if (!doublesBlankLine) prose.push(line);
    followsTrailer = isTrailer;
  }
  return { prose, trailers };
};

/** A person is known by their address, however their name is spelled. */
const identityOf = (trailer: string): string => {
  const [, key, email] = trailer.match(CREDIT) ?? [];
  return email ? `${key} ${email}`.toLowerCase() : trailer.replace(/^[^:]+/, (name) => name.toLowerCase());
};

/** One paragraph with the first of each trailer. `skip-checks` would switch CI off, and is left out. */
export const trailerBlock = (trailers: string[]): string => {
  const distinct = new Map<string, string>();
  for (const trailer of trailers) {
    const identity = identityOf(trailer);
    if (!distinct.has(identity) && !/^[^:]*skip-checks:/i.test(trailer)) distinct.set(identity, trailer);
  }
  return [...distinct.values()].join("\n");
};
