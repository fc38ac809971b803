import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { findDirectories } from "../../runtime/base/directories.ts";
import { JouetError, messageOf } from "../../runtime/base/errors.ts";
import { readRegularFile } from "../../runtime/base/fs/regular-file.ts";
import type { Env } from "../../runtime/base/host.ts";
import { parseJson, validate } from "../../runtime/base/text/json.ts";
import { decodeText } from "../../runtime/base/text/words.ts";

/** How the engine signs in as a GitHub App: with the App's private key, or through a host that keeps the key. */
export type AppCredentials = { id: number; privateKey: string } | { id: number; createJwt(): Promise<string> };

export interface AppSecrets {
  app: AppCredentials | undefined;
  webhookSecret: string | undefined;
}

export const SavedApp = z.object({ id: z.int(), pem: z.string(), webhook_secret: z.nullish(z.string()) });

/** Where `jouet serve --setup` keeps the App's credentials. */
export const savedAppPath = (env: Env): string | undefined => {
  const { config } = findDirectories(env);
  return config && join(config, "app.json");
};

const readSavedApp = (env: Env): z.infer<typeof SavedApp> | undefined => {
  const path = savedAppPath(env);
  const bytes = path && readRegularFile(path);
  return path && bytes ? validate(SavedApp, parseJson(decodeText(bytes), path), path) : undefined;
};

/** Takes the key in the forms that Probot does: a PEM, with real or escaped line ends, or in base64. */
const privateKeyOf = ({ PRIVATE_KEY: key, PRIVATE_KEY_PATH: path }: Env): string | undefined => {
  try {
    const text = key || (path && readFileSync(path, "utf8"));
    if (!text) return undefined;
    const pem = (text.includes("-----BEGIN") ? text : Buffer.from(text, "base64").toString()).replaceAll("\\n", "\n");
    return process
      .getBuiltinModule("node:crypto")
      .createPrivateKey(pem)
      .export({ type: "pkcs8", format: "pem" })
      .toString();
  } catch (error) {
    throw new JouetError(
      "usage",
      `${key ? "PRIVATE_KEY" : "PRIVATE_KEY_PATH"} gives no private key: ${messageOf(error)}`,
    );
  }
};

/** Reads the App from the variables, or else from the saved file. */
export const readAppSecrets = (env: Env): AppSecrets => {
  const privateKey = privateKeyOf(env);
  const secret = env.WEBHOOK_SECRET || undefined;
  if (!env.APP_ID && !privateKey) {
    const saved = readSavedApp(env);
    return {
      app: saved && { id: saved.id, privateKey: saved.pem },
      webhookSecret: secret ?? saved?.webhook_secret ?? undefined,
    };
  }
  if (!/^\d+$/.test(env.APP_ID?.trim() ?? "")) throw new JouetError("usage", "APP_ID must be the App's number");
  if (!privateKey) throw new JouetError("usage", "APP_ID needs PRIVATE_KEY or PRIVATE_KEY_PATH");
  return { app: { id: Number(env.APP_ID), privateKey }, webhookSecret: secret };
};
