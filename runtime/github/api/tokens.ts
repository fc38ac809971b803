import { JouetError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import type { Credentials } from "./exchange.ts";

export interface TokenSource {
  name: string;
  read(): Promise<string | undefined> | string | undefined;
}

export const TOKEN_VARIABLES = [
  "JOUET_GITHUB_TOKEN",
  "GH_TOKEN",
  "GITHUB_TOKEN",
  "GH_ENTERPRISE_TOKEN",
  "GITHUB_ENTERPRISE_TOKEN",
];

/** The environment less the token variables, and less any other variable that holds one of those tokens. */
export const withoutTokens = (env: Env, more: string[] = []): Env => {
  // A short value is a placeholder, and would match by chance.
  const tokens = [...TOKEN_VARIABLES.map((name) => env[name]?.trim() ?? ""), ...more].filter(
    ({ length }) => length >= 16,
  );
  const isKept = ([name, value = ""]: [string, string | undefined]): boolean =>
    !TOKEN_VARIABLES.includes(name) && !tokens.some((token) => value.includes(token));
  return Object.fromEntries(Object.entries(env).filter(isKept));
};

/** Uses the first source that has a token, and the next each time GitHub rejects one. */
export const tokenChain = (sources: TokenSource[], hint: string, note: (line: string) => void): Credentials => {
  const rejected = new Map<string, string>();
  const rejectedNames = (): string => [...rejected.values()].join(", ");

  const choose = async (): Promise<{ name: string; token: string }> => {
    for (const { name, read } of sources) {
      const token = (await read())?.trim();
      if (!token || rejected.has(token)) continue;
      if (/[^ -~]/.test(token))
        throw new JouetError("remote", `the token from ${name} holds a line break or a character that no token has`, {
          hint,
        });
      if (rejected.size > 0) note(`GitHub rejected the token from ${rejectedNames()}; using ${name}`);
      return { name, token };
    }
    const message = rejected.size > 0 ? `GitHub rejected the token from ${rejectedNames()}` : "no GitHub token found";
    throw new JouetError("remote", message, { hint });
  };

  let chosen: ReturnType<typeof choose> | undefined;
  const current = (): ReturnType<typeof choose> => {
    chosen ??= choose();
    return chosen;
  };
  return {
    token: async () => (await current()).token,
    async rejected(token) {
      const used = await current();
      // Requests sent side by side all report the same token.
      if (used.token !== token || rejected.has(token)) return;
      rejected.set(token, used.name);
      chosen = undefined;
      await current();
    },
  };
};
