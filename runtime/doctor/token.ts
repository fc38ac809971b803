import type { GitHub } from "../github/api/client.ts";
import {
  howToAllowWorkflowFiles,
  TOKEN_NAMES,
  TOKENS_THAT_READ_CHECKS,
  type TokenKind,
  tokenKind,
} from "../github/api/token-kind.ts";
import { readViewer } from "../github/api/viewer.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";
import type { Repository } from "./repository.ts";

export interface Token {
  kind: TokenKind;
  login: string;
}

/** It throws when there is no token, or GitHub rejects every one. */
export const identifyToken = async (github: GitHub): Promise<Token> => {
  const login = await readViewer(github);
  return { kind: tokenKind(await github.connection.credentials.token(), login), login };
};

export const describeToken = ({ kind, login }: Token): Finding =>
  ok("token", `GitHub knows ${kind === "unknown" ? "the token" : TOKEN_NAMES[kind]} as ${login}`);

const checkScopes = ({ kind }: Token, scopes: string[], { name, isPrivate }: Repository): Finding[] => {
  if (!scopes.includes("repo") && (isPrivate || !scopes.includes("public_repo"))) {
    const fix = kind === "oauth" ? "run `gh auth refresh --scopes repo`" : "give the token the `repo` scope";
    return [failure("token", `the token lacks the \`repo\` scope, so it cannot merge in ${name}`, fix)];
  }
  if (scopes.includes("workflow")) return [];
  const message = "the token lacks the `workflow` scope, so it cannot land a PR that changes a workflow file";
  return [warning("token", message, howToAllowWorkflowFiles(kind))];
};

const checkFineGrained = ({ name, isPrivate }: Repository): Finding => {
  const cause = "a fine-grained token cannot be given the Checks permission";
  const fix = `use ${TOKENS_THAT_READ_CHECKS}`;
  return isPrivate
    ? failure("token", `${cause}, so it cannot see whether CI passed in ${name}, which is private`, fix)
    : warning("token", `${cause}, so it only sees the checks of public repositories such as this one`, fix);
};

const checkRole = ({ login }: Token, { name, viewerRole = "" }: Repository): Finding[] =>
  ["READ", "TRIAGE", "NONE"].includes(viewerRole)
    ? [
        failure(
          "token",
          `${login} has no write access to ${name}, so this token cannot merge`,
          "ask an admin for write access, or use the token of someone who has it",
        ),
      ]
    : [];

/** What the token cannot do in this repository. Only classic and OAuth tokens have `scopes`. */
export const checkTokenReach = (token: Token, scopes: string[] | undefined, repository: Repository): Finding[] => [
  ...(token.kind === "fine-grained" ? [checkFineGrained(repository)] : []),
  ...(scopes ? checkScopes(token, scopes, repository) : []),
  ...checkRole(token, repository),
];
