import { badSetting, configPath, readConfig } from "../../base/config/file.ts";
import { JouetError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { parseDuration } from "../../base/text/duration.ts";
import { splitWords } from "../../base/text/split-words.ts";

/** The agents that are known by name. Each reads its prompt from standard input. */
const PRESETS = new Map([
  ["claude", ["claude", "-p"]],
  ["pi", ["pi", "--print"]],
  ["codex", ["codex", "exec"]],
]);

export interface AgentSettings {
  command: [string, ...string[]];
  /** In seconds. */
  timeout: number;
}

const wordsOf = (env: Env, { preset, command }: Record<string, unknown>): unknown => {
  const presets = [...PRESETS.keys()].join(", ");
  if (preset === undefined && command === undefined)
    throw new JouetError("precondition", "no agent is set up", {
      hint: `under [agent] in ${configPath(env) ?? "config.toml"}, set \`preset\` to one of ${presets}, or set \`command\``,
    });
  if (preset === undefined) return typeof command === "string" ? splitWords(command, "agent.command") : command;
  if (command !== undefined) throw badSetting(env, "agent.preset", "left out where `agent.command` is set");
  const words = PRESETS.get(String(preset).trim().toLowerCase());
  if (!words) throw badSetting(env, "agent.preset", `one of ${presets}`);
  return words;
};

const isCommand = (words: unknown): words is AgentSettings["command"] =>
  Array.isArray(words) && Boolean(words[0]) && words.every((word) => typeof word === "string");

const timeoutOf = (env: Env, { timeout = "10m" }: Record<string, unknown>): number => {
  try {
    return parseDuration(String(timeout));
  } catch {
    throw badSetting(env, "agent.timeout", 'a duration such as "10m"');
  }
};

/** Only the user's own file says what is run: no routine, repository or event can. */
export const readAgentSettings = async (env: Env): Promise<AgentSettings> => {
  const table: Record<string, unknown> = Object((await readConfig(env)).agent);
  const command = wordsOf(env, table);
  if (!isCommand(command)) throw badSetting(env, "agent.command", 'a list of words, such as ["claude", "-p"]');
  return { command, timeout: timeoutOf(env, table) };
};
