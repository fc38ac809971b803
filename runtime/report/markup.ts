import { html } from "hono/html";
import { shorten, stripControls } from "../text/words.ts";

/** HTML in which every value was escaped. */
export type Markup = ReturnType<typeof html> | "";

export { html };

/** Other people's addresses become links only if they lead to the web. */
export const link = (text: string, url: string | undefined): Markup =>
  url && /^https?:\/\//i.test(url) && url.length <= 2000 ? html`<a href="${url}">${text}</a>` : html`${text}`;

/** The end of long output says more than its start. */
export const preformatted = (text: string, most = 20_000): Markup =>
  html`<pre>${text.length > most ? `...\n${text.slice(-most)}` : text}</pre>`;

export const brief = (text: string): string => shorten(text, 300);

/**
 * Blocks of HTML as GitHub's Markdown takes them. Each is kept to one line: a blank line would end it,
 * and what follows would be read as Markdown. Blocks that do not fit in `mostBytes` are left out.
 */
export const asMarkdown = (blocks: Markup[], mostBytes: number): string => {
  const cut = "<p><em>The rest did not fit.</em></p>\n";
  let markdown = "";
  for (const block of blocks.filter(Boolean)) {
    const line = `${stripControls(String(block)).replaceAll("\n", "&#10;")}\n\n`;
    if (Buffer.byteLength(markdown + line + cut) > mostBytes) return markdown + cut;
    markdown += line;
  }
  return markdown;
};
