import { JouetError } from "../base/errors.ts";
import { declareFunction, type Primitive } from "./declaration.ts";

export const AGENT_PRIMITIVES: Primitive[] = [
  declareFunction({
    name: "agent.prompt",
    about: "Ask your own agent command, and get what it prints",
    capability: "agent",
    // An agent follows the instructions and hooks of the folder that it starts in.
    effects: { kind: "once", runsProjectCode: true },
    flags: {
      text: { type: "string", required: true, freeText: true, help: "The prompt" },
      timeout: { type: "duration", help: "How long the agent may take; `agent.timeout` or 10m unless given" },
    },
    preview: ({ text }) => ({ entry: "ask the agent", body: text }),
    validate({ text }) {
      if (text.trim() === "") throw new JouetError("usage", "the prompt is empty");
    },
    fixture: { key: () => ["agent", "prompt"] },
    load: async () => (await import("../workspace/agent/prompt.ts")).prompt,
  }),
];
