import { type GitConfig, namedValues } from "./config.ts";

/** A remote's URL, less its credentials, so that any part of it can be printed. */
export interface RemoteUrl {
  ssh: boolean;
  hostname: string;
  port: string | undefined;
  /** `owner/name`, if that is the whole path. */
  repo: string | undefined;
}

const HOSTNAME = String.raw`(?<hostname>\w[\w.+-]*|\[[\da-f:]+\])`;
// A path with an `@` in it is refused: what came before may have been a password with a stray `/` or `:`.
const WITH_SCHEME = new RegExp(
  String.raw`^(?<scheme>[a-z+]+)://(?:[^/?#]*@)?${HOSTNAME}(?::(?<port>\d*))?/(?<path>[^@]*)$`,
  "i",
);
const SCP_FORM = new RegExp(`^(?:[^/:]*@)?${HOSTNAME}:(?!//|:)(?<path>[^@]*)$`, "i");

export const repoInPath = (path: string): string | undefined =>
  path.match(/^\/?([\w-][\w.-]*\/(?!\.\.?\/?$)[\w.-]+?)(?:\.git)?\/*$/)?.[1];

/** Undefined for a local path. */
export const parseRemoteUrl = (url: string): RemoteUrl | undefined => {
  const { scheme = "ssh", hostname, port, path = "" } = (url.match(WITH_SCHEME) ?? url.match(SCP_FORM))?.groups ?? {};
  if (!hostname) return undefined;
  return { ssh: /ssh/i.test(scheme), hostname, port: port || undefined, repo: repoInPath(path) };
};

/** The URL after the longest matching `url.BASE.insteadOf`, or undefined if none matches. */
export const rewriteUrl = (config: GitConfig, url: string, rule: "insteadof" | "pushinsteadof"): string | undefined => {
  const [longest] = namedValues(config, "url", rule)
    .filter(({ value }) => url.startsWith(value))
    .sort((a, b) => b.value.length - a.value.length);
  return longest && longest.name + url.slice(longest.value.length);
};
