import type { Core } from "../../engine/core.ts";
import { accept } from "../../engine/store/inbox.ts";
import { BodyRoom, readBody } from "./body.ts";
import { type RequestContext, refusal } from "./refuse.ts";

/** GitHub sends nothing larger. */
const MOST_BYTES = 25 * 1024 * 1024;
/** Anyone can send a body, since its signature can only be checked once all of it is here. */
const unverified = new BodyRoom(4 * MOST_BYTES);

/** Verifies, stores, and only then answers 202. The work comes after. */
export const webhookRoute =
  ({ settings, identity, sql }: Core, onAccepted: (isNew: boolean) => void) =>
  async (c: RequestContext): Promise<Response> => {
    if (!settings.webhookSecret || !identity)
      throw refusal(401, "webhooks are closed: the service has no WEBHOOK_SECRET");
    const {
      "x-hub-signature-256": signature,
      "x-github-event": event,
      "x-github-delivery": guid,
    } = c.env.incoming.headers;
    if (typeof signature !== "string") throw refusal(401, "the request has no X-Hub-Signature-256");
    const body = await readBody(c, MOST_BYTES, unverified);
    if (!(await identity.isSigned(body, signature))) throw refusal(401, "the signature does not match");
    if (
      typeof event !== "string" ||
      typeof guid !== "string" ||
      !/^\w{1,100}$/.test(event) ||
      !/^[\x21-\x7e]{1,200}$/.test(guid)
    ) {
      throw refusal(400, "a webhook needs X-GitHub-Event and X-GitHub-Delivery");
    }
    const isNew = await accept(sql, { guid, event, body }, signature);
    onAccepted(isNew);
    return c.json(isNew ? { id: guid } : { id: guid, duplicate: true }, 202);
  };
