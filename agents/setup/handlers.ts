import { type Hook, mergedTimeout, TIMEOUT_S } from "../hooks/hooks.ts";

/** One command in Claude Code's settings. */
export interface Handler {
  type?: unknown;
  command?: unknown;
  timeout?: unknown;
}

/** hk's stop hook, as it was before it was merged. */
export interface HkStop {
  command: string;
  timeout: number | undefined;
}

const HK_COMMAND = "hk agent stop-hook(?: [\\w=./:@,+%-]+)*";
const PLAIN_HK = new RegExp(`^${HK_COMMAND}$`);
const MERGED_HK = new RegExp(` --hk "(${HK_COMMAND})"(?: --hk-timeout ([\\d.]+))?`);

const commandOf = ({ command }: Handler): string => (typeof command === "string" ? command : "");

/** Which of jouet's hooks a handler runs, if any. */
export const hookNameOf = (handler: Handler): string | undefined =>
  commandOf(handler).match(/(?<![\w-])jouet hook claude ([\w-]+)/)?.[1];

export const runsHkStop = (handler: Handler): boolean =>
  !hookNameOf(handler) && /\bhk\b.* agent stop-hook\b/.test(commandOf(handler));

/** hk's stop hook, if it is plain enough that uninstalling can put it back exactly. */
export const asMergeable = (handler: Handler): HkStop | undefined => {
  const { type, command: _, timeout, ...others } = handler;
  const isPlain = type === "command" && PLAIN_HK.test(commandOf(handler)) && Object.keys(others).length === 0;
  const isTimeoutPlain = timeout === undefined || (Number.isSafeInteger(timeout) && Number(timeout) > 0);
  return isPlain && isTimeoutPlain
    ? { command: commandOf(handler), timeout: timeout as number | undefined }
    : undefined;
};

export const mergedInto = (handler: Handler): HkStop | undefined => {
  const [, command, timeout] = (hookNameOf(handler) === "stop" && commandOf(handler).match(MERGED_HK)) || [];
  return command ? { command, timeout: timeout ? Number(timeout) : undefined } : undefined;
};

/** The command for a hook. If jouet is missing or cannot start, the tool call goes on, and hk's hook still runs. */
export const handlerFor = (
  { name, timeout = TIMEOUT_S }: Hook,
  hk?: HkStop,
): { type: "command"; command: string; timeout: number } => {
  const flags = hk ? ` --hk "${hk.command}"${hk.timeout ? ` --hk-timeout ${hk.timeout}` : ""}` : "";
  return {
    type: "command",
    command: `sh -c 'command -v jouet >/dev/null && jouet hook claude ${name}${flags} || ${hk?.command ?? "true"}'`,
    timeout: hk ? mergedTimeout(hk.timeout) : timeout,
  };
};
