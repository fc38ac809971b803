import { AGENT_PRIMITIVES, AGENT_TYPES } from "./agent.ts";
import { CODE_PRIMITIVES, CODE_TYPES } from "./code.ts";
import { DB_PRIMITIVES, DB_TYPES } from "./db.ts";
import type { Primitive } from "./declaration.ts";
import { DEPS_PRIMITIVES, DEPS_TYPES } from "./deps.ts";
import { DIAG_PRIMITIVES, DIAG_TYPES } from "./diag.ts";
import { DOCS_PRIMITIVES, DOCS_TYPES } from "./docs.ts";
import { EDIT_PRIMITIVES, EDIT_TYPES } from "./edit.ts";
import { FILE_PRIMITIVES, FILE_TYPES } from "./files.ts";
import { GIT_PRIMITIVES, GIT_TYPES } from "./git.ts";
import { GITHUB_PRIMITIVES, GITHUB_TYPES } from "./github.ts";
import { HTTP_PRIMITIVES, HTTP_TYPES } from "./http.ts";
import { LEDGER_PRIMITIVES, LEDGER_TYPES } from "./ledger.ts";
import { LOCAL_WAIT_PRIMITIVES, LOCAL_WAIT_TYPES } from "./local-wait.ts";
import { MISE_PRIMITIVES, MISE_TYPES } from "./mise.ts";
import { PR_PRIMITIVES, PR_TYPES } from "./pr.ts";
import { SECRETS_PRIMITIVES, SECRETS_TYPES } from "./secrets.ts";
import { THREAD_PRIMITIVES, THREAD_TYPES } from "./threads.ts";
import { WAIT_PRIMITIVES, WAIT_TYPES } from "./wait.ts";

export const PRIMITIVES: Primitive[] = [
  ...GITHUB_PRIMITIVES,
  ...PR_PRIMITIVES,
  ...THREAD_PRIMITIVES,
  ...WAIT_PRIMITIVES,
  ...LOCAL_WAIT_PRIMITIVES,
  ...HTTP_PRIMITIVES,
  ...DB_PRIMITIVES,
  ...GIT_PRIMITIVES,
  ...MISE_PRIMITIVES,
  ...FILE_PRIMITIVES,
  ...DEPS_PRIMITIVES,
  ...DIAG_PRIMITIVES,
  ...DOCS_PRIMITIVES,
  ...EDIT_PRIMITIVES,
  ...CODE_PRIMITIVES,
  ...SECRETS_PRIMITIVES,
  ...LEDGER_PRIMITIVES,
  ...AGENT_PRIMITIVES,
];

/** The Luau types that the primitives' `returns` name. */
export const RESULT_TYPES: string[] = [
  GITHUB_TYPES,
  PR_TYPES,
  THREAD_TYPES,
  WAIT_TYPES,
  LOCAL_WAIT_TYPES,
  HTTP_TYPES,
  DB_TYPES,
  GIT_TYPES,
  MISE_TYPES,
  FILE_TYPES,
  DEPS_TYPES,
  DIAG_TYPES,
  DOCS_TYPES,
  EDIT_TYPES,
  CODE_TYPES,
  SECRETS_TYPES,
  LEDGER_TYPES,
  AGENT_TYPES,
];
