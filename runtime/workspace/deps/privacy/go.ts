import type { Env } from "../../../base/host.ts";
import { fitsWildcard } from "../../../base/text/glob.ts";
import { homeOf, listIn, readSettings } from "./settings.ts";

const VARIABLES = ["GOPRIVATE", "GONOPROXY", "GONOSUMDB"];

/** What `go env -w` has written, wherever this system keeps it, as names and values. */
export const savedSettings = (env: Env): string[][] =>
  [
    readSettings(env.GOENV === "off" ? undefined : env.GOENV),
    readSettings(env.XDG_CONFIG_HOME || env.APPDATA, "go/env"),
    readSettings(homeOf(env), ".config/go/env"),
    readSettings(homeOf(env), "Library/Application Support/go/env"),
  ].flatMap((text) => text.split("\n").map((line) => line.split(/=(.*)/s, 2)));

/** A pattern fits a module's leading parts. A character class is taken as any character, which only holds more back. */
const fitsStart = (pattern: string, module: string): boolean => {
  const parts = module.split("/");
  const wanted = pattern
    .replace(/\/$/, "")
    .replace(/\[[^\]]*\]/g, "?")
    .split("/");
  return wanted.length <= parts.length && wanted.every((part, at) => fitsWildcard(part, parts[at] ?? ""));
};

export const privateModules = (env: Env): ((module: string) => boolean) => {
  const values = [...Object.entries(env), ...savedSettings(env)].filter(([name = ""]) => VARIABLES.includes(name));
  const patterns = values.flatMap(([, value]) => listIn(value));
  return (module) => patterns.some((pattern) => fitsStart(pattern, module));
};
