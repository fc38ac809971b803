import { user } from "../support/cli.ts";
import { checkout } from "./checkout.ts";

/** A user of the built CLI whose shell is in a real checkout. */
export const userInCheckout = async (options = {}) => {
  const me = await user();
  const repo = checkout(options);
  const inCheckout =
    (program) =>
    (...words) => {
      const { env, cwd = repo.root } = typeof words.at(-1) === "object" ? words.pop() : {};
      return program(...words, { cwd, env: { ...repo.env, HOME: me.home, ...env } });
    };
  return { ...repo, me, joue: inCheckout(me.joue), jouet: inCheckout(me.jouet) };
};
