import { createHmac, timingSafeEqual } from "node:crypto";
import type { Engine } from "../../engine/index.ts";
import { BodyBudget, readBody } from "./body.ts";
import type { Metrics } from "./metrics.ts";
import { type RequestContext, refusal } from "./refuse.ts";

/** GitHub sends nothing larger. */
const MAX_BYTES = 25 * 1024 * 1024;
/** Anyone can send a body, since its signature can only be checked once all of it is here. */
const unverifiedBodies = new BodyBudget(4 * MAX_BYTES);

const isSigned = (body: Buffer, signature: string, secret: string): boolean => {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return body.length > 0 && given.length === expected.length && timingSafeEqual(given, expected);
};

/** Verifies a delivery, has the engine store it, and only then answers 202. */
export const webhookRoute =
  (engine: Engine, secret: string | undefined, { deliveries }: Metrics) =>
  async (c: RequestContext): Promise<Response> => {
    if (!secret) throw refusal(401, "webhooks are closed: the service has no WEBHOOK_SECRET");
    const {
      "x-hub-signature-256": signature,
      "x-github-event": event,
      "x-github-delivery": guid,
    } = c.env.incoming.headers;
    if (typeof signature !== "string") throw refusal(401, "the request has no X-Hub-Signature-256");
    const body = await readBody(c, MAX_BYTES, unverifiedBodies);
    if (!isSigned(body, signature, secret)) throw refusal(401, "the signature does not match");
    if (
      typeof event !== "string" ||
      typeof guid !== "string" ||
      !/^\w{1,100}$/.test(event) ||
      !/^[\x21-\x7e]{1,200}$/.test(guid)
    ) {
      throw refusal(400, "a webhook needs X-GitHub-Event and X-GitHub-Delivery");
    }
    const { isDuplicate } = await engine.accept({ id: guid, event, body, signature });
    deliveries.inc({ result: isDuplicate ? "duplicate" : "stored" });
    return c.json(isDuplicate ? { id: guid, duplicate: true } : { id: guid }, 202);
  };
