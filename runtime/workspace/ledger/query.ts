import { findDirectories } from "../../base/directories.ts";
import { JouetError, messageOf } from "../../base/errors.ts";
import { type Host, workTreeOf } from "../../base/host.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { parseDuration } from "../../base/text/duration.ts";
import { findWorkTree } from "../git/work-tree.ts";
import { type LedgerEntry, type RunKind, runsIn } from "./entry.ts";
import { readEntries } from "./store.ts";
import { readTree } from "./tree.ts";

interface Query {
  event: string | undefined;
  since: string | undefined;
  limit: number;
  all_repos: boolean;
}

/** @luau LedgerRun */
export interface LastRun {
  kind: RunKind;
  ok: boolean;
  exit_code: number | undefined;
  shape: string | undefined;
  ts: number;
  full: boolean;
  tree_changed: boolean;
}

const rootOf = (host: Host): string => findWorkTree(workTreeOf(host).root).root;

/** Newest first. An entry with no `repo` belongs to every work tree. */
function* stored(host: Host, allRepos: boolean, holding = ""): Generator<LedgerEntry> {
  const key = shortDigest(rootOf(host));
  const { state } = findDirectories(host.env);
  try {
    for (const entry of state ? readEntries(state, holding) : []) {
      if (allRepos || (entry.repo ?? key) === key) yield entry;
    }
  } catch (error) {
    throw new JouetError("failed", `cannot read the ledger: ${messageOf(error)}`);
  }
}

const select = (from: Iterable<LedgerEntry>, { event, since, limit }: Query, now: number): LedgerEntry[] => {
  const oldest = since === undefined ? -Infinity : Math.floor(now / 1000) - parseDuration(since);
  const found: LedgerEntry[] = [];
  for (const entry of from) {
    if (found.length >= limit) break;
    if (entry.ts >= oldest && (event === undefined || entry.event === event)) found.push(entry);
  }
  return found;
};

export const entries = async (query: Query, host: Host): Promise<LedgerEntry[]> =>
  select(stored(host, query.all_repos), query, host.clock.now());

/** `entries` of a given list, which is oldest first. */
export const entriesIn = (list: LedgerEntry[], query: Query, now: number): LedgerEntry[] =>
  select(list.toReversed(), query, now);

const newestRun = async (
  from: Iterable<LedgerEntry>,
  kind: RunKind | undefined,
  hasChanged: (entry: LedgerEntry) => Promise<boolean>,
): Promise<LastRun | undefined> => {
  for (const entry of from) {
    const run = runsIn(entry).findLast((each) => each.kind === (kind ?? each.kind));
    const { exit_code, shape, ts } = entry;
    if (run) return { ...run, ok: exit_code === 0, exit_code, shape, ts, tree_changed: await hasChanged(entry) };
  }
  return undefined;
};

/** A tree that cannot be compared counts as changed, so that a stale pass never looks current. */
export const lastRun = ({ kind }: { kind: RunKind | undefined }, host: Host): Promise<LastRun | undefined> =>
  newestRun(
    stored(host, false, `record:${kind ?? ""}`),
    kind,
    async ({ tree }) => !tree || tree !== (await readTree(host, rootOf(host)))?.all,
  );

/** `lastRun` of a given list, which is oldest first. Each entry says itself whether the files have changed since. */
export const lastRunIn = (list: LedgerEntry[], kind: RunKind | undefined): Promise<LastRun | undefined> =>
  newestRun(list.toReversed(), kind, async (entry) => Object(entry).tree_changed === true);
