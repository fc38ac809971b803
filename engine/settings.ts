import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { type Capability, isCapability } from "../runtime/base/capabilities.ts";
import { findDirectories } from "../runtime/base/directories.ts";
import { JouetError, messageOf } from "../runtime/base/errors.ts";
import { readRegularFile } from "../runtime/base/fs/regular-file.ts";
import type { Env } from "../runtime/base/host.ts";
import { parseInterval } from "../runtime/base/text/interval.ts";
import { parseJson, validate } from "../runtime/base/text/json.ts";
import { secretsIn } from "../runtime/base/text/redact.ts";
import { decodeText } from "../runtime/base/text/words.ts";
import type { Retention } from "./store/prune.ts";

export interface AppCredentials {
  id: number;
  privateKey: string;
}

export interface Settings {
  env: Env;
  host: string;
  port: number;
  publicUrl: URL | undefined;
  /** Whose repositories may define automations. Empty means the App's own owner. */
  owners: string[];
  /** What a repository's routines may declare. */
  allowed: Capability[];
  /** The hosts that they may reach with `net`. */
  allowedHosts: string[];
  app: AppCredentials | undefined;
  webhookSecret: string | undefined;
  adminToken: string | undefined;
  /** Whether to print a link to the dashboard at the start. */
  signIn: boolean;
  /** Kept out of logs, history and reports. */
  secrets: string[];
  logLevel: string;
  apiBodyBytes: number;
  apiRequestsPerMinute: number;
  writesPerMinute: number;
  vmMemoryBytes: number;
  sweepMs: number;
  drainMs: number;
  leaseMs: number;
  retention: Retention;
}

export interface ServeFlags {
  host?: string | undefined;
  port?: number | undefined;
  public_url?: string | undefined;
  owner?: string[];
  allow?: string[];
  allow_host?: string[];
  sign_in?: boolean;
  org?: string | undefined;
}

/** No routine and no child process ever gets these. */
export const SECRET_VARIABLES = [
  "PRIVATE_KEY",
  "PRIVATE_KEY_PATH",
  "WEBHOOK_SECRET",
  "JOUET_ADMIN_TOKEN",
  "JOUET_DATABASE_URL",
];

/** The others need a work tree or the machine itself, which a repository's routine never gets. */
export const ALLOWABLE: Capability[] = ["github.read", "github.write", "net"];
const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];
const MIB = 1024 * 1024;
const SHORTEST_ADMIN_TOKEN = 16;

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

/** As Probot takes it: a PEM, with real or escaped line ends, or in base64. */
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

const appOf = (env: Env): Pick<Settings, "app" | "webhookSecret"> => {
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

/** A flag's values, or else a variable's. Each may be several, with commas between. */
const listOf = (given: string[] = [], variable = ""): string[] =>
  (given.length > 0 ? given : [variable]).flatMap((list) => list.match(/[^\s,]+/g) ?? []);

const logLevelOf = ({ LOG_LEVEL: given }: Env): string => {
  const level = given?.trim().toLowerCase() || "info";
  if (LOG_LEVELS.includes(level)) return level;
  throw new JouetError("usage", `LOG_LEVEL takes ${LOG_LEVELS.join(", ")}, not \`${given}\``);
};

const allowedOf = (names: string[]): Capability[] =>
  (names.length > 0 ? names : ["github.read", "github.write"]).map((name) => {
    if (isCapability(name) && ALLOWABLE.includes(name)) return name;
    throw new JouetError("usage", `--allow takes ${ALLOWABLE.join(", ")}, not \`${name}\``);
  });

const checkHost = (entry: string): string => {
  if (/^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/i.test(entry)) return entry;
  throw new JouetError("usage", `--allow-host takes HOST, *.HOST or HOST:PORT, not \`${entry}\``);
};

const publicUrlOf = (text: string | undefined): URL | undefined => {
  if (text === undefined) return undefined;
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new JouetError("usage", `--public-url takes an http or https URL, not \`${text}\``);
};

export const readSettings = (env: Env, flags: ServeFlags = {}): Settings => {
  const count = (name: string, fallback: number): number => {
    const text = env[name]?.trim();
    if (text && !/^[1-9]\d{0,9}$/.test(text))
      throw new JouetError("usage", `${name} must be a whole number above 0, not \`${text}\``);
    return text ? Number(text) : fallback;
  };
  const time = (name: string, fallback: string): number => {
    try {
      return parseInterval(env[name] || fallback, 1);
    } catch (error) {
      throw new JouetError("usage", `${name}: ${messageOf(error)}`);
    }
  };
  const { host = "127.0.0.1", port = 7424 } = flags;
  const adminToken = env.JOUET_ADMIN_TOKEN?.trim() || undefined;
  if (port > 65_535) throw new JouetError("usage", `--port takes a number up to 65535, not ${port}`);
  if (adminToken && adminToken.length < SHORTEST_ADMIN_TOKEN) {
    throw new JouetError("usage", `JOUET_ADMIN_TOKEN must have ${SHORTEST_ADMIN_TOKEN} characters or more`);
  }
  const { app, webhookSecret } = appOf(env);
  const hosts = listOf(flags.allow_host, env.JOUET_ALLOW_HOSTS);
  return {
    env,
    host,
    port,
    publicUrl: publicUrlOf(flags.public_url ?? (env.JOUET_PUBLIC_URL?.trim() || undefined)),
    owners: listOf(flags.owner, env.JOUET_OWNERS),
    allowed: [...allowedOf(listOf(flags.allow, env.JOUET_ALLOW)), ...(hosts.length > 0 ? (["net"] as const) : [])],
    allowedHosts: hosts.map(checkHost),
    app,
    webhookSecret,
    secrets: [...secretsIn(env), webhookSecret ?? ""],
    logLevel: logLevelOf(env),
    adminToken,
    signIn: flags.sign_in ?? false,
    apiBodyBytes: count("JOUET_API_BODY_KIB", 64) * 1024,
    apiRequestsPerMinute: count("JOUET_API_REQUESTS_PER_MINUTE", 60),
    writesPerMinute: count("JOUET_WRITES_PER_MINUTE", 60),
    vmMemoryBytes: count("JOUET_VM_MEMORY_MIB", 4096) * MIB,
    sweepMs: time("JOUET_SWEEP_EVERY", "10m"),
    drainMs: time("JOUET_DRAIN_TIMEOUT", "25s"),
    leaseMs: time("JOUET_LEASE", "30s"),
    retention: { ms: time("JOUET_HISTORY_AGE", "30d"), bytes: count("JOUET_HISTORY_MIB", 512) * MIB },
  };
};
