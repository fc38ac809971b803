import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { JouetError, toJouetError } from "../../runtime/base/errors.ts";
import type { Host } from "../../runtime/base/host.ts";

export type ToolInput = Record<string, unknown>;

/** The signal and output of one tool call: it can be cancelled alone, and never writes to standard output. */
export type ToolCall = Pick<Host, "signal" | "output">;

export interface CallableTool {
  tool: Tool;
  call(input: ToolInput, call: ToolCall): Promise<CallToolResult>;
}

/** Some clients show a model only the text and others only the structure, so both say everything. */
export const resultOf = (structuredContent: Record<string, unknown>, isError = false): CallToolResult => ({
  content: [{ type: "text", text: JSON.stringify(structuredContent) }],
  structuredContent,
  isError,
});

export const failureOf = (thrown: unknown): CallToolResult => {
  const error = toJouetError(thrown);
  return resultOf({ exit_code: error.exitCode, ...error.document }, true);
};

/** Refuses an unknown input. Ignoring a misspelt one could drop the condition that held a merge back. */
export const assertKnownInputs = ({ name, inputSchema }: Tool, input: ToolInput): void => {
  const known = Object.keys(inputSchema.properties ?? {});
  const unknown = Object.keys(input).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  throw new JouetError("usage", `${name} takes no \`${unknown}\``, {
    hint: known.length > 0 ? `its inputs are ${known.join(", ")}` : "it has no inputs",
  });
};
