import { ACTIONS_APP, sameLogin } from "./actor.ts";
import type { HttpResponse } from "./transport.ts";

/** `actions` is a workflow's `GITHUB_TOKEN`, `installation` any other App's, and `oauth` what `gh auth login` stores. */
export type TokenKind = "classic" | "oauth" | "fine-grained" | "app-user" | "installation" | "actions" | "unknown";

const PREFIXES: [prefix: string, kind: TokenKind][] = [
  ["ghp_", "classic"],
  ["gho_", "oauth"],
  ["github_pat_", "fine-grained"],
  ["ghu_", "app-user"],
  ["ghs_", "installation"],
];

/** Each kind as it is called in a sentence. */
export const TOKEN_NAMES: Record<TokenKind, string> = {
  classic: "a classic personal access token",
  oauth: "an OAuth token",
  "fine-grained": "a fine-grained personal access token",
  "app-user": "a GitHub App's user token",
  installation: "a GitHub App's installation token",
  actions: "the workflow's GITHUB_TOKEN",
  unknown: "a token of an unknown kind",
};

/** Whether the answer to `{viewer{login}}` shows a workflow's `GITHUB_TOKEN`. */
export const isActionsBot = (viewer: string | undefined): boolean => sameLogin(viewer ?? "", ACTIONS_APP.slug);

/**
 * A token's kind, from its prefix. `GITHUB_TOKEN` has the prefix of any App's token, and is only told apart when
 * `viewer` is given: the answer to the query `{viewer{login}}`.
 */
export const tokenKind = (token: string, viewer?: string): TokenKind => {
  if (isActionsBot(viewer)) return "actions";
  return PREFIXES.find(([prefix]) => token.startsWith(prefix))?.[1] ?? "unknown";
};

/** The scopes of a classic or OAuth token, from the headers of any answer. Other kinds have permissions instead. */
export const oauthScopes = (headers: HttpResponse["headers"]): string[] | undefined =>
  headers["x-oauth-scopes"]?.split(",").flatMap((scope) => scope.trim() || []);

/** For the holder of a fine-grained token, which GitHub offers no Checks permission. */
export const TOKENS_THAT_READ_CHECKS =
  "the token of `gh auth login`, a classic token with the `repo` scope, a GitHub App's token or a workflow's GITHUB_TOKEN";

/** For the holder of `GITHUB_TOKEN`, whose actions start no workflow. */
export const TOKENS_THAT_START_WORKFLOWS = "a GitHub App's token or a personal access token";

/** How to get a token that may change files in `.github/workflows/`. */
export const howToAllowWorkflowFiles = (kind: TokenKind): string => {
  const otherToken = "a GitHub App's token with `workflows: write`, or a classic token with the `workflow` scope";
  const advice: Record<TokenKind, string> = {
    classic: "give the token the `workflow` scope",
    oauth: "run `gh auth refresh --scopes workflow`",
    "fine-grained": "give the token `workflows: write`",
    "app-user": "give the App `workflows: write`",
    installation: "give the App `workflows: write`, and ask for it in the App's token",
    actions: `use ${otherToken}, since GITHUB_TOKEN cannot be given that permission`,
    unknown: `use ${otherToken}`,
  };
  return advice[kind];
};
