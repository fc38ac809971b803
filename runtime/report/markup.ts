import { html as escaping } from "hono/html";
import { shorten, stripControls } from "../base/text/words.ts";

/** HTML in which every value was escaped. */
export type Markup = ReturnType<typeof escaping> | "";

const plain = (value: unknown): unknown => {
  if (Array.isArray(value)) return value.map(plain);
  return typeof value === "string" ? stripControls(value) : value;
};

/** Control characters are removed value by value, because in the finished page an unended escape sequence would take the next tag with it. */
export const html: typeof escaping = (strings, ...values) => escaping(strings, ...values.map(plain));

/** Other people's addresses become links only if they lead to the web. */
export const link = (text: string, url: string | undefined): Markup =>
  url && /^https?:\/\//i.test(url) && url.length <= 2000 ? html`<a href="${url}">${text}</a>` : html`${text}`;

/** Long output is cut from its start, since its end says more. */
export const preformatted = (text: string, maxLength = 20_000): Markup =>
  html`<pre>${text.length > maxLength ? `...\n${text.slice(-maxLength)}` : text}</pre>`;

/**
 * Markup of ours that mentions nobody in a comment. GitHub finds no mention in code, which has to stay fit to copy,
 * and it decodes entities first, so elsewhere the sign becomes its full-width twin.
 */
export const withoutMentions = (markup: string): string =>
  markup.replace(/<(pre|code)>.*?<\/\1>|<[^>]*>|(?<![a-z\d])@/gis, (found) => (found === "@" ? "\uff20" : found));

export const brief = (text: string): string => shorten(text, 300);

/**
 * Blocks of HTML as GitHub's Markdown takes them. Each is kept to one line: a blank line would end it,
 * and what follows would be read as Markdown. Blocks that do not fit in `maxBytes` are left out.
 */
export const asMarkdown = (blocks: Markup[], maxBytes: number): string => {
  const cut = "<p><em>Some of this did not fit.</em></p>\n";
  const lines = blocks.filter(Boolean).map((block) => `${String(block).replaceAll("\n", "&#10;")}\n\n`);
  let bytesLeft = maxBytes - cut.length;
  const kept = lines.filter((line) => {
    const size = Buffer.byteLength(line);
    if (size > bytesLeft) return false;
    bytesLeft -= size;
    return true;
  });
  return kept.join("") + (kept.length < lines.length ? cut : "");
};
