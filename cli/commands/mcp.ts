import { serveMcp } from "../../agents/mcp/server.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { userCatalog } from "../host/catalog.ts";
import { cliHost, stateStoreOf } from "../host/host.ts";

/** `jouet mcp`: serves this user's routines. */
export const serveUser = (): Promise<Outcome> => serveMcp({ catalog: userCatalog, host: cliHost, state: stateStoreOf });
