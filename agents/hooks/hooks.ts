import type { HookCall, HookReply } from "./call.ts";

/** `jouet hook claude NAME`, and where `jouet setup claude` installs it. */
export interface Hook {
  name: string;
  /** Claude Code's name for the moment. */
  event: string;
  /** The tools that it is for. */
  matcher?: string;
  /** How many times `hooks.budget_ms` it may take before it is recorded as slow. */
  budgets?: number;
  /** In seconds, where it is not the usual. */
  timeout?: number;
  load(): Promise<(call: HookCall) => Promise<HookReply>>;
}

export const TIMEOUT_S = 10;

/** The longest that a session's start waits for its automations. */
export const START_WAIT_S = 60;

export const HOOKS: Hook[] = [
  {
    name: "session-start",
    event: "SessionStart",
    budgets: 10,
    timeout: START_WAIT_S + TIMEOUT_S,
    load: async () => (await import("./session-start.ts")).sessionStart,
  },
  {
    name: "pre-tool-use",
    event: "PreToolUse",
    matcher: "Bash|Read|Grep|Edit|Write|MultiEdit|NotebookEdit",
    load: async () => (await import("./pre-tool-use.ts")).preToolUse,
  },
  {
    name: "post-tool-use",
    event: "PostToolUse",
    matcher: "Bash|Read",
    load: async () => (await import("./post-tool-use.ts")).postToolUse,
  },
  {
    name: "post-tool-use-failure",
    event: "PostToolUseFailure",
    matcher: "Bash",
    load: async () => (await import("./post-tool-use.ts")).postToolUseFailure,
  },
  {
    name: "post-edit",
    event: "PostToolUse",
    matcher: "Edit|Write|MultiEdit",
    load: async () => (await import("./post-edit.ts")).postEdit,
  },
  { name: "stop", event: "Stop", budgets: 10, load: async () => (await import("./stop.ts")).stop },
  { name: "session-end", event: "SessionEnd", load: async () => (await import("./session-end.ts")).sessionEnd },
];

/** The timeout of our stop hook once it also runs hk's, given hk's own timeout (else Claude Code's default). */
export const mergedTimeout = (hks: number | undefined): number => Math.max(TIMEOUT_S, hks ?? 600);
