import { JouetError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";

export interface Endpoints {
  /** The REST root, without a last slash. */
  rest: string;
  graphql: string;
  /** The host in web addresses and git remotes, such as `github.com`. */
  webHost: string;
}

const rootOfHost = (host: string): string =>
  host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `https://${host}/api/v3`;

export const endpointsAt = (root: string): Endpoints => {
  const rest = root.replace(/\/+$/, "");
  if (!/^https?:\/\//i.test(rest) || !URL.canParse(rest)) {
    throw new JouetError("usage", `the GitHub API address must be an http or https URL, not \`${root}\``);
  }
  const isServer = rest.endsWith("/api/v3");
  const { host } = new URL(rest);
  return {
    rest,
    graphql: `${isServer ? rest.slice(0, -"/v3".length) : rest}/graphql`,
    webHost: isServer ? host : host.replace(/^api\./, ""),
  };
};

export const configuredApiUrl = (env: Env): string | undefined =>
  env.JOUET_GITHUB_API_URL?.trim() || env.GITHUB_API_URL?.trim() || undefined;

export const findEndpoints = (env: Env): Endpoints =>
  endpointsAt(configuredApiUrl(env) ?? rootOfHost(env.GH_HOST?.trim().toLowerCase() || "github.com"));
