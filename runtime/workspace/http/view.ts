import { isUtf8 } from "node:buffer";
import type { HttpResponse } from "../../base/http/send.ts";
import { once } from "../../base/once.ts";
import { parseExactly } from "../../base/text/exact-json.ts";
import type { Secrets } from "./secrets.ts";

/** An answer as assertions and selections look at it. */
export interface ResponseView {
  status: number;
  elapsedMs: number;
  headers: NodeJS.Dict<string[]>;
  text(): string;
  /** Undefined for a body that is not JSON, whatever its content type says. */
  json(): unknown;
}

export const isText = ({ body }: HttpResponse): boolean => isUtf8(body) && !body.includes(0);

/** The deepest JSON that is accepted. Deeper nesting could overflow the stack. */
const DEEPEST = 200;

const isShallow = (text: string): boolean => {
  let depth = 0;
  let isQuoted = false;
  for (let at = 0; at < text.length && depth <= DEEPEST; at++) {
    const character = text[at];
    if (isQuoted && character === "\\") at++;
    else if (character === '"') isQuoted = !isQuoted;
    else if (!isQuoted && (character === "[" || character === "{")) depth++;
    else if (!isQuoted && (character === "]" || character === "}")) depth--;
  }
  return depth <= DEEPEST;
};

const parsed = (text: string): unknown => {
  try {
    return isShallow(text) ? parseExactly(text) : undefined;
  } catch {
    return undefined;
  }
};

export const viewOf = ({ status, headers, body }: HttpResponse, elapsedMs: number): ResponseView => {
  const text = once(() => new TextDecoder().decode(body));
  return { status, elapsedMs, headers, text, json: once(() => parsed(text())) };
};

/** The same answer as it may be shown. */
export const redactedView = (view: ResponseView, secrets: Secrets): ResponseView => {
  const json = once(() => secrets.hideIn(view.json()));
  return {
    ...view,
    headers: secrets.hideIn({ ...view.headers }) as ResponseView["headers"],
    json,
    text: once(() => (typeof view.json() === "object" ? JSON.stringify(json()) : secrets.hideInText(view.text()))),
  };
};
