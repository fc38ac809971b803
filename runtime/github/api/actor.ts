import * as is from "./shape.ts";

export const Actor = is.nullable(is.object({ __typename: is.optional(is.string), login: is.string }));
export type Actor = is.Infer<typeof Actor>;

/** The name that GitHub shows for a deleted account. */
export const GHOST = "ghost";

/** The App that workflows' checks come from and that GITHUB_TOKEN acts as. The ID is the one on github.com. */
export const ACTIONS_APP = { slug: "github-actions", id: 15368 };

/** A login as REST spells it: GraphQL leaves `[bot]` off a bot's. */
export const loginOf = (actor: Actor | undefined): string => {
  if (!actor) return GHOST;
  return actor.__typename === "Bot" && !actor.login.endsWith("[bot]") ? `${actor.login}[bot]` : actor.login;
};

export const isBot = (login: string): boolean => login.endsWith("[bot]");

const bareLogin = (login: string): string => login.toLowerCase().replace(/^@|\[bot\]$/g, "");

export const sameLogin = (a: string, b: string): boolean => bareLogin(a) === bareLogin(b);
