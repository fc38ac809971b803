import { JouetError } from "../../base/errors.ts";

/** libpq's settings, by its own names. */
export type ConnectionSettings = Record<string, string | undefined>;

// The text may hold a password, so it is never quoted.
const malformed = (): JouetError =>
  new JouetError("usage", "the Postgres address is neither a URL nor `key=value` pairs");

/** Not `new URL`, which takes neither a list of hosts nor a user without a host. */
const fromUrl = (text: string): ConnectionSettings => {
  const [, user, password, hosts = "", dbname, query] =
    text.match(/^postgres(?:ql)?:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?([^/?@]*)(?:\/([^?]*))?(?:\?(.*))?$/is) ?? [];
  const places = hosts.split(",").map((place) => place.match(/^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/));
  if (places.some((place) => !place)) throw malformed();
  const given = {
    user,
    password,
    dbname,
    host: places.map((place) => place?.[1] ?? place?.[2]).join(),
    port: places[0]?.[3],
  };
  try {
    const decoded = Object.entries(given).flatMap(([name, value]) =>
      value ? [[name, decodeURIComponent(value)]] : [],
    );
    return {
      ...Object.fromEntries(decoded),
      ...Object.fromEntries(new URLSearchParams(query?.replaceAll("+", "%2B"))),
    };
  } catch {
    throw malformed();
  }
};

const PAIR = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|([^\s']*))\s*/gy;

const fromPairs = (text: string): ConnectionSettings => {
  const pairs = [...text.matchAll(PAIR)];
  if (pairs.map(([whole]) => whole).join("") !== text) throw malformed();
  return Object.fromEntries(
    pairs.map(([, name, quoted, bare = ""]) => [name, (quoted ?? bare).replace(/\\(.)/g, "$1")]),
  );
};

export const isPostgresUrl = (text: string): boolean => /^postgres(ql)?:\/\//i.test(text);

export const parseAddress = (text: string): ConnectionSettings =>
  isPostgresUrl(text) ? fromUrl(text) : fromPairs(text);

export const hostsOf = ({ hostaddr, host }: ConnectionSettings): string[] =>
  (hostaddr || host || "").split(",").map((name) => name || "localhost");

/** Whether a host is this machine by its spelling. A name that merely resolves to it does not count. */
export const isLocal = (host: string): boolean => /^(\/.*|([\w.-]+\.)?localhost|127(\.\d{1,3}){3}|::1)$/i.test(host);

export const describeAddress = (address: ConnectionSettings): string => {
  const { user, password, port, dbname = "" } = address;
  const login = user ? `${user}${password ? ":***" : ""}@` : "";
  return `postgres://${login}${hostsOf(address).join()}${port ? `:${port}` : ""}/${dbname}`;
};
