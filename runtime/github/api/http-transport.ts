import { joinedHeaders, send } from "../../base/http/send.ts";
import type { Transport } from "./transport.ts";

/** The real network. */
export const httpTransport: Transport = async (request, signal) => {
  const answer = await send(request, { signal, timeoutMs: 30_000, mostMiB: 256 });
  return { status: answer.status, headers: joinedHeaders(answer), body: answer.body.toString() };
};
