import { JouetError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";

const LOCAL = /^(localhost|[\w.-]+\.localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)(:\d+)?([/?#]|$)/i;

/** `given` is how it was written, before any variable was put in. */
export const parseUrl = (text: string, given = text): URL => {
  const full = /^[a-z][a-z\d+.-]*:\/\//i.test(text) ? text : `${LOCAL.test(text) ? "http" : "https"}://${text}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new JouetError("usage", `\`${given}\` is not an http or https URL`);
};

/** An entry is `example.com` or `*.example.com`, for the web's two ports, or either with a port of its own. */
const isListed = (entry: string, hostname: string, port: number): boolean => {
  const [, name = "", listedPort] = entry.toLowerCase().match(/^(.*?)(?::(\d+))?$/) ?? [];
  const fitsPort = listedPort ? Number(listedPort) === port : port === 80 || port === 443;
  return fitsPort && (name.startsWith("*.") ? hostname.endsWith(name.slice(1)) : hostname === name);
};

export const assertReachable = ({ confinedTo }: Pick<Host, "confinedTo">, { hostname, port, protocol }: URL): void => {
  const number = Number(port || (protocol === "https:" ? 443 : 80));
  if (!confinedTo || confinedTo.some((entry) => isListed(entry, hostname, number))) return;
  throw new JouetError(
    "precondition",
    `${hostname}:${number} is not among the hosts that a repository's routine may reach`,
    {
      hint: "the operator lists them with `jouet serve --allow-host`",
    },
  );
};
