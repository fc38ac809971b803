import { JouetError } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { endAllSessions } from "../store/sessions.ts";
import { ADMIN, makeToken, tokens } from "../store/tokens.ts";
import { type AutomationAdmin, findAutomation } from "./admin.ts";

export type TokenAction = "generate" | "rotate" | "show" | "revoke";

/** An automation that is broken or gone may still have a token, which would work again if it came back. */
const keyOf = async (admin: AutomationAdmin, action: TokenAction, name: string): Promise<string> => {
  if (name === ADMIN) return name;
  const isPast = (action === "revoke" || action === "show") && !admin.registry.byName(name);
  const stored = isPast ? [...(await tokens.all(admin.sql.read))] : [];
  return stored.find(([, token]) => token.name === name)?.[0] ?? findAutomation(admin, name).key;
};

/** `jouet automation token`. */
export const manageToken = async (admin: AutomationAdmin, action: TokenAction, name: string): Promise<Outcome> => {
  const key = await keyOf(admin, action, name);
  return admin.sql.write(async (query) => {
    const old = await tokens.get(query, key);
    const command = (other: TokenAction): string => `\`jouet automation token ${other} ${name}\``;
    if (old && action === "generate")
      throw new JouetError("precondition", `${name} has a token already`, { hint: `${command("rotate")} replaces it` });
    if (key === ADMIN && (action === "rotate" || action === "revoke")) await endAllSessions(query);
    if (action === "generate" || action === "rotate") {
      const { token, stored } = makeToken(query.clock.now());
      await tokens.set(query, key, { ...stored, name });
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
