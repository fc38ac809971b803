import { EXIT, JouetError } from "../base/errors.ts";
import { declareFunction, type Primitive } from "./declaration.ts";

// Even reading runs the project's code: mise's configuration has templates and scripts that it evaluates as it loads.
const READS = { capability: "mise.read", effects: { kind: "read", runsProjectCode: true } } as const;

const RUNS = {
  capability: "mise.run",
  // Not the task's own code, which could pass for one of ours, such as 20 for waiting.
  exitCode: ({ ok }: { ok: boolean }): number => (ok ? EXIT.ok : EXIT.failed),
} as const;

const SKIPPED_TASK = { ok: true, exit_code: 0, command: [], duration_ms: 0, tail: [] };

export const MISE_PRIMITIVES: Primitive[] = [
  declareFunction({
    ...READS,
    name: "mise.tasks",
    about: "The project's mise tasks",
    load: async () => (await import("../workspace/mise/read.ts")).tasks,
  }),
  declareFunction({
    ...READS,
    name: "mise.config",
    about: "The mise configuration files in force",
    load: async () => (await import("../workspace/mise/read.ts")).config,
  }),
  declareFunction({
    ...READS,
    name: "mise.tools",
    about: "The versions of each tool that mise selects here",
    load: async () => (await import("../workspace/mise/read.ts")).tools,
  }),
  declareFunction({
    ...READS,
    name: "mise.env",
    about: "The environment variables that mise sets here",
    fixture: { isEnvironment: true },
    load: async () => (await import("../workspace/mise/read.ts")).env,
  }),
  declareFunction({
    ...RUNS,
    name: "mise.run",
    about: "Run a mise task, with its output in a log",
    effects: { kind: "once", runsProjectCode: true, reportedAs: "task", resultIfSkipped: SKIPPED_TASK },
    args: { task: { type: "string", required: true, help: "The task's name" } },
    flags: { args: { type: "list", placeholder: "ARG", help: "Arguments for the task" } },
    validate({ task }) {
      if (task.trim() === "" || task.startsWith("-"))
        throw new JouetError("failed", `\`${task}\` is not the name of a task`);
    },
    fixture: { key: ({ task }) => ["mise", "run", task] },
    load: async () => (await import("../workspace/mise/run-task.ts")).run,
  }),
  declareFunction({
    ...RUNS,
    name: "mise.test",
    about: "Run the project's test command, with its output in a log; `commits` is HEAD and what it merges in",
    effects: { kind: "repeatable", runsProjectCode: true, reportedAs: "task" },
    load: async () => (await import("../workspace/mise/run-task.ts")).test,
  }),
];
