// Finds out by reading whether GitHub made a write whose answer was lost. Each kind of write is a row in a table.
import { JouetError } from "../../base/errors.ts";
import type { GitHub } from "../api/client.ts";
import { parseBody, TransientError } from "../api/failures.ts";
import { API_LAG_MS } from "../api/lag.ts";
import { CLOCK_SLACK_MS, Inquiry, type LostWriteContext, PROCESSING_MS, SENDING_MS } from "./inquiry.ts";
import { type Lookup, unknown, type WriteFate } from "./kind.ts";
import { mutationLookup } from "./mutations.ts";
import { restLookup } from "./rest.ts";

export type { LostWriteContext, WriteFate };

export interface LostWrite {
  method: string;
  url: string;
  body?: string | undefined;
  /** By our clock, no later than the request left. */
  sentAt: number;
}

/** This long after a write was sent, GitHub has either made it or never will. */
export const SETTLED_AFTER_MS = SENDING_MS + PROCESSING_MS + API_LAG_MS;

const lookupFor = ({ method, url, body = "" }: Omit<LostWrite, "sentAt">): Lookup | undefined => {
  if (!URL.canParse(url)) return undefined;
  const address = new URL(url);
  const isGraphql = /^(\/api)?\/graphql$/.test(address.pathname);
  return isGraphql ? mutationLookup(parseBody(body)) : restLookup(method, address, parseBody(body));
};

/** Whether this is a kind of write that `findOut` can look for. */
export const canFindOut = (write: Omit<LostWrite, "sentAt">): boolean => lookupFor(write) !== undefined;

const lookUntilSettled = async (
  github: GitHub,
  { sentAt }: LostWrite,
  { idempotent, look }: Lookup,
  context: LostWriteContext,
): Promise<WriteFate> => {
  const { clock, signal } = github.connection;
  const startedAt = clock.now();
  if (sentAt > startedAt + CLOCK_SLACK_MS) return unknown("the clock has been set back since it was sent");
  // The request may have reached GitHub at any time until its sender gave up.
  const unsettledMs = Math.min(0, sentAt + SENDING_MS - startedAt) + PROCESSING_MS + API_LAG_MS;
  const inquiry = await Inquiry.open(github, sentAt, context);
  const fate = await look(inquiry);
  if (fate.kind === "made" || idempotent || unsettledMs <= 0) return fate;
  await clock.sleep(unsettledMs, signal);
  return look(inquiry);
};

/** May sleep for 13 seconds before it says "not made". A read that fails for the time being throws. */
export const findOut = async (github: GitHub, write: LostWrite, context: LostWriteContext): Promise<WriteFate> => {
  const lookup = lookupFor(write);
  if (!lookup) return unknown("GitHub shows nothing by which to recognise this kind of write");
  try {
    return await lookUntilSettled(github, write, lookup, context);
  } catch (error) {
    github.connection.signal.throwIfAborted();
    const isRefusal = error instanceof JouetError && (error.code === "remote" || error.code === "not_found");
    if (!isRefusal || error instanceof TransientError) throw error;
    return unknown(error.message);
  }
};
