import { AGENT_PRIMITIVES } from "./agent.ts";
import { CODE_PRIMITIVES } from "./code.ts";
import { DB_PRIMITIVES } from "./db.ts";
import type { Primitive } from "./declaration.ts";
import { DEPS_PRIMITIVES } from "./deps.ts";
import { DIAG_PRIMITIVES } from "./diag.ts";
import { DOCS_PRIMITIVES } from "./docs.ts";
import { EDIT_PRIMITIVES } from "./edit.ts";
import { FILE_PRIMITIVES } from "./files.ts";
import { GIT_PRIMITIVES } from "./git.ts";
import { GITHUB_PRIMITIVES } from "./github.ts";
import { HTTP_PRIMITIVES } from "./http.ts";
import { LEDGER_PRIMITIVES } from "./ledger.ts";
import { LOCAL_WAIT_PRIMITIVES } from "./local-wait.ts";
import { MISE_PRIMITIVES } from "./mise.ts";
import { PR_PRIMITIVES } from "./pr.ts";
import { QUEUE_PRIMITIVES } from "./queue.ts";
import { SECRETS_PRIMITIVES } from "./secrets.ts";
import { THREAD_PRIMITIVES } from "./threads.ts";
import { WAIT_PRIMITIVES } from "./wait.ts";

export const PRIMITIVES: Primitive[] = [
  ...GITHUB_PRIMITIVES,
  ...PR_PRIMITIVES,
  ...QUEUE_PRIMITIVES,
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
