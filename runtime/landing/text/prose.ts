import { parser } from "./markdown.ts";

/** An unclosed comment hides the rest, as it does on the page. */
const textOfHtml = (html: string): string =>
  html
    .replace(/<!--[\s\S]*?(?:-->|$)/g, "")
    .replace(/<br\s*\/?>/gi, "\n")
    .replace(/<[^<>]*>/g, "");

/** The lines of a Markdown text that a reader takes as said: no comments, code blocks or markup. A link is its address. */
export const proseLines = (markdown: string): string[] =>
  parser.parse(markdown, {}).flatMap(({ type, content, children }) => {
    if (type === "html_block") return textOfHtml(content).split("\n");
    if (type !== "inline") return [];
    let text = "";
    let isInLink = false;
    for (const token of children ?? []) {
      if (token.type === "link_open") text += ` ${token.attrGet("href")} `;
      if (token.type.startsWith("link_")) isInLink = token.type === "link_open";
      else if (token.type.endsWith("break")) text += "\n";
      else if (token.type === "html_inline") text += textOfHtml(token.content);
      else if (!isInLink) text += token.content;
    }
    return text.split("\n");
  });
