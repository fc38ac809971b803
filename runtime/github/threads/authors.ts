import { badSetting, readConfig } from "../../config.ts";
import type { Env } from "../../host.ts";
import { isBot } from "../actor.ts";
import type { BotTest } from "./thread.ts";

const bareLogin = (login: string): string => login.toLowerCase().replace(/^@|\[bot\]$/g, "");

export const sameLogin = (a: string, b: string): boolean => bareLogin(a) === bareLogin(b);

/** Some bots sign in as ordinary users, so the user can name more. */
export const readBotTest = async (env: Env): Promise<BotTest> => {
  const { bots = [] } = await readConfig(env);
  if (!Array.isArray(bots) || !bots.every((bot) => typeof bot === "string")) {
    throw badSetting(env, "bots", "a list of logins");
  }
  const named = [...bots, ...(env.JOUET_BOTS ?? "").split(/[\s,]+/)];
  return (login) => isBot(login) || named.some((bot) => sameLogin(bot, login));
};
