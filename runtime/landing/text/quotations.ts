/** The lines of a description or a commit message, however it was saved. */
export const linesOf = (text: string): string[] => text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);

const QUOTING_TAG = /<(\/?)(?:details|blockquote)(?=[\s>]|$)/gi;

/**
 * For each line, whether it is quoted: after a `>`, or inside `<details>` or `<blockquote>`.
 * That is where the dependency bots put a package's own release notes and commits.
 */
export const quotedLines = (lines: string[]): boolean[] => {
  let depth = 0;
  return lines.map((line) => {
    // A sentence that merely names such a tag opens nothing.
    const isHtml = /^\s*</.test(line);
    let isQuoted = depth > 0 || /^\s*>/.test(line);
    for (const [, slash] of line.matchAll(QUOTING_TAG)) {
      if (slash) depth = Math.max(0, depth - 1);
      else if (isHtml) depth++;
      isQuoted ||= depth > 0;
    }
    return isQuoted;
  });
};
