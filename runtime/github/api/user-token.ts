import type { Env } from "../../base/host.ts";
import { capture } from "../../base/process/capture.ts";
import { LaunchError } from "../../base/process/launch.ts";
import { configuredApiUrl, type Endpoints } from "./endpoints.ts";
import type { Credentials } from "./exchange.ts";
import { type TokenSource, tokenChain, withoutTokens } from "./tokens.ts";

interface User {
  /** The whole environment, tokens included. */
  env: Env;
  endpoints: Endpoints;
  signal: AbortSignal;
  note(line: string): void;
}

/** People who point gh at a server with GH_HOST keep their github.com token in GH_TOKEN, so it must not go there. */
const ghVariables = ({ env, endpoints }: User): [string, string] =>
  !configuredApiUrl(env) && endpoints.rest.endsWith("/api/v3")
    ? ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
    : ["GH_TOKEN", "GITHUB_TOKEN"];

/** With a token variable set, gh would only repeat it, and not give the token that it has stored. */
const askGh = async ({ env, endpoints, signal }: User): Promise<string | undefined> => {
  try {
    const args = ["auth", "token", "--hostname", endpoints.webHost];
    const { exitCode, stdout } = await capture("gh", args, { env: withoutTokens(env), signal });
    return exitCode === 0 ? stdout : undefined;
  } catch (error) {
    if (error instanceof LaunchError) return undefined;
    throw error;
  }
};

/** The token of the person at the terminal. Nothing is read until a request needs it. */
export const userCredentials = (user: User): Credentials => {
  const { env, endpoints, note } = user;
  const variables = ghVariables(user);
  const sources: TokenSource[] = [
    ...["JOUET_GITHUB_TOKEN", ...variables].map((name) => ({ name, read: () => env[name] })),
    { name: "gh auth token", read: () => askGh(user) },
  ];
  const login = endpoints.webHost === "github.com" ? "gh auth login" : `gh auth login --hostname ${endpoints.webHost}`;
  return tokenChain(sources, `set ${variables[0]}, or run \`${login}\``, note);
};
