import type { ServerContext } from "@modelcontextprotocol/server";
import type { Output } from "../../runtime/base/host.ts";
import { progressLine } from "../../runtime/base/wait/progress.ts";

/** A client may give up on a call that stays silent, and CI can look the same for an hour. */
const HEARTBEAT_MS = 10_000;

/** Tells the client what a wait sees, if it asked to be told. */
export const progressOf = ({ mcpReq }: ServerContext): Output["progress"] => {
  const progressToken = mcpReq._meta?.progressToken;
  let heartbeat: NodeJS.Timeout | undefined;
  let count = 0;
  return (state) => {
    clearInterval(heartbeat);
    if (!state || progressToken === undefined) return;
    const tell = (): void => {
      const params = { progressToken, progress: ++count, message: progressLine(state, Date.now()) };
      // A failure to notify is ignored: if the client has gone, the call is cancelled anyway.
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    };
    tell();
    heartbeat = setInterval(tell, HEARTBEAT_MS).unref();
  };
};
