import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ROOT } from "../support/cli.ts";
import { onTestFinished } from "../support/concurrent.ts";

/** The official client, talking to a user's built `jouet mcp`. `call` gives the structured result and `isError`. */
export const connect = async ({ env, cwd }, options = {}) => {
  const client = new Client({ name: "test", version: "1" }, options);
  const faults = [];
  client.onerror = (error) => faults.push(error);
  const args = [join(ROOT, "dist/jouet.cjs"), "mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd }));
  onTestFinished(() => client.close());
  return {
    client,
    faults,
    tools: async () => Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool])),
    async call(name, input = {}, options = {}) {
      const { structuredContent, isError } = await client.callTool({ name, arguments: input }, options);
      return { ...structuredContent, isError };
    },
  };
};
