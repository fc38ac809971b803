import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import { JouetError } from "../../base/errors.ts";
import type { Host, Outcome } from "../../base/host.ts";
import { assertReachable } from "../http/reach.ts";
import type { WaitResult } from "./watch.ts";
import { type LocalArgs, type Observation, watch } from "./watch.ts";

const ATTEMPT_MS = 5000;
/** What a machine with no IPv6 says of `::1`. Nothing can listen there, so it says nothing of the port. */
const NO_SUCH_NETWORK = ["EADDRNOTAVAIL", "EAFNOSUPPORT"];

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "no answer";

const parseAddress = (addr: string): { url: URL; port: number } => {
  const [, name = "localhost", digits] = addr.trim().match(/^(?:(\[[\da-f:.]+\]|[\w.-]+):|:)?(\d{1,5})$/i) ?? [];
  const port = Number(digits);
  if (port >= 1 && URL.canParse(`http://${name}:${port}`)) return { url: new URL(`http://${name}:${port}`), port };
  throw new JouetError("usage", `\`${addr}\` is not PORT, HOST:PORT or [IPV6]:PORT`);
};

/** Tries to connect. It gives `open`, or the reason that it failed. */
const knock = async (address: string, port: number, signal: AbortSignal): Promise<string> => {
  const socket = connect({ host: address, port }).setTimeout(ATTEMPT_MS, () => socket.destroy(new Error()));
  try {
    await once(socket, "connect", { signal });
    // Connecting to a free local port often enough can connect a socket to itself.
    return socket.localPort === port && socket.localAddress === socket.remoteAddress ? "ECONNREFUSED" : "open";
  } catch (error) {
    signal.throwIfAborted();
    return codeOf(error);
  } finally {
    socket.destroy();
  }
};

/** `jouet wait port`. */
export const waitPort = (
  args: LocalArgs & { addr: string; closed: boolean },
  host: Host,
): Promise<Outcome<WaitResult>> => {
  const { url, port } = parseAddress(args.addr);
  assertReachable(host, url);
  const look = async (): Promise<Observation> => {
    const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(codeOf);
    if (typeof found === "string") return { state: `unresolved: ${found}` };
    const answers = await Promise.all(found.map(({ address }) => knock(address, port, host.signal)));
    if (answers.includes("open")) return { state: "open", isMet: !args.closed };
    const other = answers.find((answer) => answer !== "ECONNREFUSED" && !NO_SUCH_NETWORK.includes(answer));
    return other || !answers.includes("ECONNREFUSED")
      ? { state: `unreachable: ${other ?? answers[0]}` }
      : { state: "closed", isMet: args.closed };
  };
  return watch(host, args, { subject: "port", target: `${url.hostname}:${port}`, look });
};
