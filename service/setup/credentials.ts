import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { SavedApp, savedAppPath } from "../../engine/settings/app.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { validate } from "../../runtime/base/text/json.ts";
import { VERSION } from "../../runtime/base/version.ts";
import type { Endpoints } from "../../runtime/github/api/endpoints.ts";
import { bodyOrThrow, parseBody } from "../../runtime/github/api/failures.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";

const NewApp = z.extend(SavedApp, { slug: z.string(), html_url: z.string() });
export type NewApp = z.infer<typeof NewApp>;

/** GitHub gives the key only once, so whatever would keep it from being saved is found first. */
export const prepareCredentialsPath = (env: Env): string => {
  const path = savedAppPath(env);
  if (!path) throw new JouetError("precondition", "the App's credentials need a place: set HOME or XDG_CONFIG_HOME");
  if (env.APP_ID)
    throw new JouetError("precondition", "APP_ID names an App already, and would be used in place of a new one");
  if (existsSync(path))
    throw new JouetError("precondition", `an App is set up already, in ${path}`, {
      hint: "move that file away to register another",
    });
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw new JouetError("precondition", `cannot write ${path}: ${messageOf(error)}`);
  }
  return path;
};

/** Trades the manifest flow's one-time code for the new App's credentials. GitHub asks for no token here. */
export const exchangeCode = async ({ rest }: Endpoints, code: string, signal: AbortSignal): Promise<NewApp> => {
  const url = `${rest}/app-manifests/${encodeURIComponent(code)}/conversions`;
  const headers = { accept: "application/vnd.github+json", "user-agent": `jouet/${VERSION}` };
  const answer = await httpTransport({ method: "POST", url, headers, body: "" }, signal);
  return validate(NewApp, bodyOrThrow({ ...answer, body: parseBody(answer.body) }), "GitHub's answer");
};

export const saveCredentials = (path: string, { id, pem, webhook_secret, html_url }: NewApp): void => {
  try {
    writeFileSync(path, `${JSON.stringify({ id, pem, webhook_secret }, null, 2)}\n`, {
      flag: "wx",
      mode: 0o600,
      flush: true,
    });
  } catch (error) {
    throw new JouetError("failed", `the App was registered, but its credentials were not saved: ${messageOf(error)}`, {
      hint: `make a new private key and webhook secret in the settings of ${html_url}`,
    });
  }
};
