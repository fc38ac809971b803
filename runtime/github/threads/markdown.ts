// Anyone can write a comment, so every pattern here stops at the next place where it could start again.

export interface CommentLine {
  kind: "prose" | "code" | "suggestion";
  text: string;
}

export interface CommentBlock {
  kind: CommentLine["kind"];
  /** With its fences, if it has any. */
  text: string;
  /** What is between the fences. */
  content?: string;
}

/** Stands where something was dropped, until the markup around it is dropped too. */
const GAP = "\0";

const TOKEN = new RegExp(
  [
    /(?<=^|\n)[ \t]*(?<fence>`{3,}(?=[^`\n]*(?:\n|$))|~{3,})(?<info>[^\n]*)/,
    /`[^`\n]+`/,
    /(?<hidden><!--|<picture\b)/,
    /(?<image>!\[[^[\]\n]*\]\([^()\n]*\)|<img\b[^<>]*>)/,
    /(?<details><details\b[^<>]*>)/,
    /(?<detailsEnd><\/details>)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gi",
);
const SUMMARY = /\s*<summary\b[^<>]*>((?:(?!<\/?details|```).){0,1000}?)<\/summary>/isy;
const BADGE = /shields\.io|badge|\.svg\b/i;
const EMPTIED = /<(a|sub|sup|p|div)\b[^<>]*>\s*\0[\s\0]*<\/\1>|\[\0\]\([^()\n]*\)/gi;
const DEEPEST_WRAPPING = 3;

export const stripTags = (text: string): string => text.replace(/<\/?[a-z][^<>]*>/gi, "");

const closeGaps = (prose: string): string => {
  let text = prose;
  for (let depth = 0; depth < DEEPEST_WRAPPING; depth++) text = text.replace(EMPTIED, GAP);
  return text.replace(/(?<=^|[\s*_])\0[\0 \t]*|\0/g, "");
};

/** Finds `closer` at or after a place. Once it has found none, it does not search again. */
const finder = (text: string, closer: RegExp): ((from: number) => number | undefined) => {
  let end: number | undefined = 0;
  return (from) => {
    if (end === undefined || end > from) return end;
    closer.lastIndex = from;
    end = closer.test(text) ? closer.lastIndex : undefined;
    return end;
  };
};

/** The fenced block whose first line is `opening`. One that is never closed runs to the end. */
const fencedBlock = (text: string, opening: RegExpExecArray): CommentBlock => {
  const { fence = "", info = "" } = opening.groups ?? {};
  const closer = /\n[ \t]*(`{3,}|~{3,})[ \t]*(?=\n|$)/g;
  const start = opening.index + opening[0].length;
  closer.lastIndex = start;
  let closing = closer.exec(text);
  while (closing && !closing[1]?.startsWith(fence)) closing = closer.exec(text);
  return {
    kind: /^suggestion\b/.test(info.trim()) ? "suggestion" : "code",
    text: text.slice(opening.index, closing ? closer.lastIndex : undefined),
    content: text.slice(start + 1, closing?.index),
  };
};

const foldedDetails = (text: string, from: number): string => {
  SUMMARY.lastIndex = from;
  const summary = stripTags(SUMMARY.exec(text)?.[1] ?? "").replace(/\s+/g, " ");
  return summary.trim() ? `[details: ${summary.trim()}]` : "[details]";
};

/**
 * A comment without its HTML comments, pictures and badges, and with each `<details>` folded. Code is left as it is,
 * and so is markup that is never closed. A suggestion is kept even from inside `<details>`.
 */
export const visibleBlocks = (body: string): CommentBlock[] => {
  const text = body.replace(/\r\n?/g, "\n").replaceAll(GAP, "");
  const ends = {
    comment: finder(text, /-->/g),
    picture: finder(text, /<\/picture>/gi),
    details: finder(text, /<\/details>/gi),
  };
  const blocks: CommentBlock[] = [];
  let prose = "";
  let depth = 0;
  let at = 0;
  const show = (part: string): void => {
    if (depth === 0) prose += part;
  };
  const endProse = (): void => {
    blocks.push({ kind: "prose", text: closeGaps(prose) });
    prose = "";
  };

  for (;;) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text);
    show(text.slice(at, token?.index));
    if (!token) break;
    at = TOKEN.lastIndex;
    const { fence, hidden, image, details, detailsEnd } = token.groups ?? {};
    const hiddenEnd = hidden && (hidden === "<!--" ? ends.comment(at) : ends.picture(at));

    if (fence) {
      const block = fencedBlock(text, token);
      at = token.index + block.text.length;
      if (depth > 0 && block.kind !== "suggestion") continue;
      endProse();
      blocks.push(block);
    } else if (hiddenEnd) {
      show(GAP);
      at = hiddenEnd;
    } else if (details && ends.details(at)) {
      if (depth === 0) show(foldedDetails(text, at));
      depth++;
    } else if (detailsEnd && depth > 0) {
      depth--;
    } else {
      show(image && BADGE.test(image) ? GAP : token[0]);
    }
  }
  endProse();
  return blocks;
};

/** The lines of `visibleBlocks`, with no two blank ones together outside code. */
export const visibleLines = (body: string): CommentLine[] => {
  const lines: CommentLine[] = [];
  for (const { kind, text } of visibleBlocks(body)) {
    // The line ends on either side of a fenced block are no lines of their own.
    const own = kind === "prose" ? text.replace(/^\n|\n$/g, "") : text;
    if (kind === "prose" && text.length < 2 && !own) continue;
    for (const line of own.split("\n")) {
      if (kind !== "prose") lines.push({ kind, text: line });
      else if (line.trim() || lines.at(-1)?.text) lines.push({ kind, text: line.trimEnd() });
    }
  }
  if (lines.at(-1)?.text === "") lines.pop();
  return lines;
};
