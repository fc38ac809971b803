import MarkdownIt from "markdown-it";

const parser = new MarkdownIt({ html: true });

/** The lines of a Markdown text that a reader takes as said: no comments, code blocks or markup. A link is its address. */
export const proseLines = (markdown: string): string[] =>
  parser.parse(markdown, {}).flatMap(({ type, children }) => {
    if (type !== "inline") return [];
    let text = "";
    let isInLink = false;
    for (const token of children ?? []) {
      if (token.type === "link_open") text += ` ${token.attrGet("href")} `;
      if (token.type.startsWith("link_")) isInLink = token.type === "link_open";
      else if (token.type.endsWith("break")) text += "\n";
      else if (token.type !== "html_inline" && !isInLink) text += token.content;
    }
    return text.split("\n");
  });
