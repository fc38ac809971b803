import MarkdownIt from "markdown-it";
import { linesOf, quotedLines } from "./quotations.ts";

export const parser = new MarkdownIt({ html: true });

const OPENER = "<!--";
const CLOSER = "-->";

/**
 * The offset of each `<!--` that is HTML, as opposed to code or escaped text. The parser gives no positions
 * within a line, so each opener is labelled with its offset first, and the labels are read back from the HTML tokens.
 */
const commentOffsets = (markdown: string): number[] => {
  const labelled = markdown.replaceAll(OPENER, (_, offset: number) => `${OPENER}${offset}:`);
  return parser
    .parse(labelled, {})
    .flatMap((token) => token.children ?? [token])
    .filter(({ type }) => type === "html_block" || type === "html_inline")
    .flatMap(({ content }) => [...content.matchAll(/<!--(\d+):/g)].map(([, offset]) => Number(offset)));
};

/** Stands in for a removed comment. Git allows this character in no commit message. */
const GAP = "\0";

/** Drops each line that held only comments, and the blank lines that would then be doubled. */
const closeGaps = (lines: string[]): string[] => {
  const kept: string[] = [];
  let followsGap = false;
  for (const line of lines) {
    const hasGap = line.includes(GAP);
    const text = hasGap ? line.replaceAll(GAP, "").trimEnd() : line;
    const isDropped: boolean = text.trim() === "" && (hasGap || (followsGap && !kept.at(-1)?.trim()));
    if (!isDropped) kept.push(text);
    followsGap = isDropped;
  }
  return kept;
};

/** Comments are a template's hints. An unclosed one hides the rest, as it does on the page. */
const withoutComments = (markdown: string): string[] => {
  const pieces: string[] = [];
  let position = 0;
  for (const start of commentOffsets(markdown)) {
    if (start < position) continue;
    pieces.push(markdown.slice(position, start));
    // The two may share their dashes, as in `<!-->`.
    const end = markdown.indexOf(CLOSER, start + "<!".length);
    position = end < 0 ? markdown.length : end + CLOSER.length;
  }
  return closeGaps([...pieces, markdown.slice(position)].join(GAP).split("\n"));
};

export interface MessageLine {
  text: string;
  /** In a quotation or a code block, so not something that the author declares. */
  isQuoted: boolean;
}

/** A description's lines as they were written, less its HTML comments. */
export const visibleLines = (description: string): MessageLine[] => {
  const lines = withoutComments(linesOf(description.replaceAll(GAP, "")).join("\n"));
  const isCode = lines.map(() => false);
  for (const { type, map } of parser.parse(lines.join("\n"), {})) {
    if (map && (type === "fence" || type === "code_block")) isCode.fill(true, ...map);
  }
  const isQuoted = quotedLines(lines.map((text, index) => (isCode[index] ? "" : text)));
  return lines.map((text, index) => ({ text, isQuoted: Boolean(isCode[index] || isQuoted[index]) }));
};
