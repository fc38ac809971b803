import { JouetError } from "../../base/errors.ts";
import { type Host, taped, workTreeOf } from "../../base/host.ts";
import { type CapturedOutput, capture, complaintOf } from "../../base/process/capture.ts";
import { shorten } from "../../base/text/words.ts";

export const askMise = (host: Host, words: string[]): Promise<CapturedOutput> =>
  capture("mise", [...words, "--json"], { cwd: workTreeOf(host).root, env: host.env, signal: host.signal });

const readJson = async (host: Host, words: string[]): Promise<unknown> => {
  const command = `mise ${words.join(" ")}`;
  const result = await askMise(host, words);
  if (result.exitCode !== 0) throw new JouetError("failed", `${command} failed: ${complaintOf(result)}`);
  try {
    return JSON.parse(result.stdout);
  } catch {
    throw new JouetError("failed", `${command} did not print JSON: \`${shorten(result.stdout.trim(), 60)}\``);
  }
};

type Reader = (args: unknown, host: Host) => Promise<unknown>;

const reader =
  (key: string, words: string[]): Reader =>
  (_args, host) =>
    taped(host, ["mise", key], () => readJson(host, words));

export const tasks: Reader = reader("tasks", ["tasks", "ls"]);
export const config: Reader = reader("config", ["config", "ls"]);
export const tools: Reader = reader("tools", ["ls", "--current"]);
export const env: Reader = reader("env", ["env"]);
