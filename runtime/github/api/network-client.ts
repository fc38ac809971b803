import { systemClock } from "../../base/clock.ts";
import { GitHub } from "./client.ts";
import { httpTransport } from "./http-transport.ts";

/** A client on the real network and the real clock. */
export const networkClient = (connection: Omit<GitHub["connection"], "transport" | "clock">): GitHub =>
  new GitHub({ ...connection, transport: httpTransport, clock: systemClock });
