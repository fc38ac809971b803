import { validateHeaderName, validateHeaderValue } from "node:http";
import { resolve } from "node:path";
import type { CallerHost } from "../../base/capabilities.ts";
import { assertCapability } from "../../base/capabilities.ts";
import { JouetError } from "../../base/errors.ts";
import { realPathInside } from "../../base/fs/paths.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { workTreeOf } from "../../base/host.ts";
import type { HttpRequest } from "../../base/http/send.ts";
import { parseJson } from "../../base/text/json.ts";
import { parseUrl } from "./reach.ts";
import type { Secrets } from "./secrets.ts";

export interface HttpArgs {
  method: string;
  url: string | undefined;
  header: string[];
  json_body: string | undefined;
  data: string | undefined;
  select: string[];
  expect: string[];
  budget: number;
  headers: boolean;
  no_follow: boolean;
  timeout: number;
}

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/** Headers that a routine may not set: they frame or route the request, and would allow request smuggling. */
const OURS = ["content-length", "transfer-encoding", "connection", "upgrade", "accept-encoding"];

/** `${NAME}` from the host's environment. Whatever is put in counts as a secret from then on. */
export const expandVariables = (text: string, { env }: CallerHost, secrets: Secrets): string =>
  text.replace(/\$\{([A-Za-z_]\w*)\}/g, (_, name: string) => {
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value === undefined)
      throw new JouetError("precondition", `the variable ${name} is not set, or is one that routines never see`);
    secrets.add(value);
    return value;
  });

export const targetOf = ({ method, url }: Pick<HttpArgs, "method" | "url">): { method: string; url: string } => {
  const isMethod = METHODS.includes(method.toUpperCase());
  if (url === undefined && !isMethod) return { method: "GET", url: method };
  if (url !== undefined && isMethod) return { method: method.toUpperCase(), url };
  throw new JouetError(
    "usage",
    isMethod ? `${method} needs a URL` : `the method must be one of ${METHODS.join(", ")}, not \`${method}\``,
  );
};

const headersOf = (lines: string[], context: CallerHost, secrets: Secrets): Record<string, string[]> => {
  const headers = new Map<string, string[]>();
  for (const line of lines) {
    const [, given = "", text = ""] = line.match(/^([^:]*):(.*)$/s) ?? [];
    const [name, value] = [given.trim().toLowerCase(), expandVariables(text.trim(), context, secrets)];
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new JouetError(
        "usage",
        `--header takes NAME:VALUE on one line${name ? `, and \`${name}\` is not that` : ""}`,
      );
    }
    if (OURS.includes(name) || (name === "host" && context.confinedTo))
      throw new JouetError("usage", `the header ${name} cannot be set`);
    secrets.addHeader(name, value);
    headers.set(name, [...(headers.get(name) ?? []), value]);
  }
  return Object.fromEntries(headers);
};

const readBodyFile = async (path: string, context: CallerHost): Promise<Buffer> => {
  assertCapability(context, "fs.read", `a body from @${path}`);
  const { caller, output } = context;
  if (path === "-" && !caller && output.readInput) return Buffer.from(await output.readInput(path));
  const { root, cwd } = workTreeOf(context);
  const bytes = readRegularFile(caller ? realPathInside(root, resolve(cwd, path), path, "read") : resolve(cwd, path));
  if (bytes) return bytes;
  throw new JouetError("not_found", `no file ${path}`);
};

/** A routine's body is often made of other people's text, so no variable is expanded in it. */
const bodyOf = async (text: string, context: CallerHost, secrets: Secrets): Promise<Buffer> => {
  if (text.startsWith("@")) return readBodyFile(text.slice(1), context);
  return Buffer.from(context.caller ? text : expandVariables(text, context, secrets));
};

/** The request that the arguments describe. What is secret in it goes into `secrets`. */
export const requestOf = async (args: HttpArgs, context: CallerHost, secrets: Secrets): Promise<HttpRequest> => {
  const { method, url: given } = targetOf(args);
  const url = parseUrl(expandVariables(given, context, secrets), given);
  secrets.addUrl(url);
  const { host, ...headers } = headersOf(args.header, context, secrets);
  const request = { method, url: url.href, headers: { ...headers, ...(host?.[0] && { host: host[0] }) } };
  if (args.data !== undefined) return { ...request, body: await bodyOf(args.data, context, secrets) };
  if (args.json_body === undefined) return request;
  const text = new TextDecoder().decode(await bodyOf(args.json_body, context, secrets));
  secrets.addFields(parseJson(text, args.json_body.startsWith("@") ? args.json_body.slice(1) : "--json-body"));
  return { ...request, headers: { "content-type": "application/json", ...request.headers }, body: text };
};
