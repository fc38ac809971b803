import { badSetting, readConfig } from "../../base/config/file.ts";
import type { Env } from "../../base/host.ts";
import { isBot, sameLogin } from "../api/actor.ts";
import type { BotTest } from "./thread.ts";

/** Some bots sign in as ordinary users, so the user can name more. */
export const readBotTest = async (env: Env): Promise<BotTest> => {
  const { bots = [] } = await readConfig(env);
  if (!Array.isArray(bots) || !bots.every((bot) => typeof bot === "string")) {
    throw badSetting(env, "bots", "a list of logins");
  }
  const named = [...bots, ...(env.JOUET_BOTS ?? "").split(/[\s,]+/)];
  return (login) => isBot(login) || named.some((bot) => sameLogin(bot, login));
};
