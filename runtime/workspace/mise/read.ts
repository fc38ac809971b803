import { JouetError } from "../../base/errors.ts";
import { type Host, workTreeOf } from "../../base/host.ts";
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

/** These have the fields that mise documents, and any others that it prints. @luau */
type MiseTask = {
  name: string;
  description: string;
  source: string;
  depends: unknown[];
  run: unknown[];
  [more: string]: unknown;
};
/** @luau */
type MiseConfig = { path: string; tools: string[] };
/** @luau */
type MiseTool = { version: string; requested_version?: string; installed: boolean; [more: string]: unknown };

type Reader<Json> = (args: unknown, host: Host) => Promise<Json>;

const reader =
  <Json>(words: string[]): Reader<Json> =>
  (_args, host) =>
    readJson(host, words) as Promise<Json>;

export const tasks: Reader<MiseTask[]> = reader(["tasks", "ls"]);
export const config: Reader<MiseConfig[]> = reader(["config", "ls"]);
export const tools: Reader<Record<string, MiseTool[]>> = reader(["ls", "--current"]);
export const env: Reader<Record<string, string>> = reader(["env"]);
