import { unescape as decoded } from "node:querystring";
import type { Env } from "../../base/host.ts";
import { REDACTED, redactText, SECRET_NAME, secretsIn } from "../../base/text/redact.ts";

const SHORTEST = 4;
const ALSO_SECRET = /session|^(proxy-)?authorization$|^(set-)?cookie$/i;

const isSecretName = (name: string): boolean => SECRET_NAME.test(name) || ALSO_SECRET.test(name);

/** The start of `name=value`, `name="value"` and `"name": "value"` in text that is no JSON document. */
const ASSIGNED = /(?<![\w-])([\w-]{3,64})(?:=["']?|" ?: ?")/g;
const VALUES: Record<string, RegExp> = {
  '"': /(?!")[^"\\\n]*(?:\\.[^"\\\n]*)*/y,
  "'": /[^'\n]+/y,
  "=": /[^\s&"';<]+/y,
};

/** Redacts `name=value` where the name sounds secret. Other values are searched too, since a URL may hold one. */
const hideAssigned = (text: string): string => {
  let shown = "";
  let at = 0;
  for (const { 0: head, 1: name = "", index } of text.matchAll(ASSIGNED)) {
    if (index < at || !isSecretName(name)) continue;
    const value = VALUES[head.slice(-1)] as RegExp;
    value.lastIndex = index + head.length;
    if (!value.test(text)) continue;
    shown += text.slice(at, index) + head + REDACTED;
    at = value.lastIndex;
  }
  return shown + text.slice(at);
};

/** What must not be shown of one exchange: what was sent as a credential, and what comes back looking like one. */
export class Secrets {
  readonly #known: Set<string>;
  /** Longest first, so that no secret is cut up by a shorter one inside it. */
  #sorted: string[] | undefined;

  constructor(env: Env) {
    this.#known = new Set(secretsIn(env));
  }

  add(secret: string): void {
    // A server may echo the secret in any of these encodings.
    for (const spelling of [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())])
      this.#known.add(spelling);
    this.#sorted = undefined;
  }

  addHeader(name: string, value: string): void {
    if (!isSecretName(name)) return;
    const cookies = name === "cookie" ? value.split(";").map((pair) => pair.replace(/^[^=]*=/, "")) : [];
    for (const secret of [value, value.replace(/^\S+ +/, ""), ...cookies]) this.add(secret);
  }

  addUrl({ username, password, searchParams }: URL): void {
    // What is sent is the login without its escapes. A user with no password is a token.
    const login = Buffer.from(decoded(`${username}:${password}`)).toString("base64");
    const key = password || username;
    if (key) for (const secret of [key, decoded(key), login]) this.add(secret);
    for (const [name, value] of searchParams) if (isSecretName(name)) this.add(value);
  }

  addFields(document: unknown): void {
    JSON.stringify(document, (name, value) => {
      if (typeof value === "string" && isSecretName(name)) this.add(value);
      return value;
    });
  }

  hideInText(text: string): string {
    this.#sorted ??= [...this.#known].sort((a, b) => b.length - a.length);
    return hideAssigned(redactText(text, this.#sorted, SHORTEST));
  }

  /** Every string under a key that sounds secret goes whole, however deep. */
  hideIn(value: unknown, isSecret = false): unknown {
    if (typeof value === "string") return isSecret && value !== "" ? REDACTED : this.hideInText(value);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.hideIn(item, isSecret));
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [
        this.hideInText(name),
        this.hideIn(item, isSecret || isSecretName(name)),
      ]),
    );
  }
}
