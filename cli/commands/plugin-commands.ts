import type { ArgsOf, Params } from "../../runtime/usage/params.ts";
import type { Command } from "../program/command.ts";

const SOURCE = {
  source: { type: "string", required: true, help: "A git address, or a folder" },
} as const satisfies Params;

const REPO = {
  repo: { type: "switch", help: "In this repository's .jouet/plugins.toml, not in your own" },
} as const satisfies Params;

const ADD_FLAGS = {
  rev: { type: "string", help: "The branch, tag or commit to pin; the default branch unless given" },
  dir: { type: "string", help: "The folder of the source that holds the plugin" },
  ...REPO,
  yes: { type: "switch", help: "Add it though no terminal is attached" },
} as const satisfies Params;

export type AddArgs = ArgsOf<typeof SOURCE> & ArgsOf<typeof ADD_FLAGS>;

export const PLUGIN_COMMANDS: Command[] = [
  {
    command: "plugin add",
    about: "Fetch a plugin, run its examples and pin it",
    args: SOURCE,
    flags: ADD_FLAGS,
    run: async (args) => (await import("./plugin-add.ts")).addPlugin(args as AddArgs),
  },
  {
    command: "plugin ls",
    about: "List the plugins, and whether each is what was pinned",
    run: async () => (await import("./plugin.ts")).listPlugins(),
  },
  {
    command: "plugin rm",
    about: "Remove a plugin's pin",
    args: { name: { type: "string", required: true, help: "The plugin" } },
    flags: REPO,
    run: async ({ name, repo }) => (await import("./plugin.ts")).removePlugin(name as string, repo as boolean),
  },
  {
    command: "plugin sync",
    about: "Fetch the pinned plugins that are missing or altered",
    run: async () => (await import("./plugin.ts")).syncPlugins(),
  },
];
