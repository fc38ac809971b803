import { JouetError } from "../../runtime/errors.ts";
import type { Outcome } from "../../runtime/host.ts";
import { ADMIN, makeToken, tokens } from "../store/tokens.ts";
import { type Desk, findAutomation } from "./desk.ts";

export type TokenAction = "generate" | "rotate" | "show" | "revoke";

/** `jouet automation token`. */
export const manageToken = (desk: Desk, action: TokenAction, name: string): Promise<Outcome> => {
  // An automation that is broken or gone may still have a token to revoke.
  const isKeyItself = name === ADMIN || (action === "revoke" && !name.includes("/"));
  const key = isKeyItself ? name : findAutomation(desk, name).key;
  return desk.sql.write(async (query) => {
    const old = await tokens.get(query, key);
    const command = (other: TokenAction): string => `\`jouet automation token ${other} ${name}\``;
    if (old && action === "generate")
      throw new JouetError("precondition", `${name} has a token already`, { hint: `${command("rotate")} replaces it` });
    if (action === "generate" || action === "rotate") {
      const { token, stored } = makeToken();
      await tokens.set(query, key, stored);
      return { exitCode: 0, json: { token }, text: token };
    }
    if (!old) throw new JouetError("not_found", `${name} has no token`, { hint: `${command("generate")} makes one` });
    const { preview, created_at } = old;
    if (action === "show")
      return {
        exitCode: 0,
        json: { name, preview, created_at },
        text: `${preview}... made ${created_at}; only its hash is kept`,
      };
    await tokens.delete(query, key);
    return { exitCode: 0, json: { name, revoked: true }, text: `revoked the token of ${name}` };
  });
};
