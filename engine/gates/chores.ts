import { groupBy } from "../../runtime/base/collections.ts";
import type { FiringContext } from "../automation/fires.ts";
import { chore, coalesced, logFailure, repeat } from "../background/chore.ts";
import type { Repo } from "../github/repo.ts";
import { SHARE_EVERY_MS } from "../store/definitions.ts";
import { DAY_MS } from "../store/entries.ts";
import { type CheckPlace, gateResults, placeKey, releaseLandings } from "../store/gate-results.ts";
import { removeUnposted, unpostedChecks } from "../store/unposted-checks.ts";
import type { MatchContext } from "../triggers/intake/match.ts";
import type { PrIndex } from "../triggers/intake/pr-index.ts";
import { reportOnGroups } from "./merge-groups.ts";
import { shareGates } from "./other-machines.ts";
import { postUnposted } from "./repost.ts";

type PruneDependencies = FiringContext & { prs: PrIndex };

const TICK_MS = 1000;

const pruneRepository = async (parts: PruneDependencies, stored: Repo, places: CheckPlace[]): Promise<void> => {
  const { sql, directory, prs } = parts;
  const repo = await directory.confirm(stored);
  const heads = new Set((repo ? await prs.open(repo) : []).map(({ number, head }) => `${number} ${head?.sha}`));
  await sql.write(async (query) => {
    for (const place of places.filter(({ pr, head }) => !heads.has(`${pr} ${head}`))) {
      await gateResults.delete(query, placeKey(place));
      await removeUnposted(query, place);
    }
  });
};

/** Drops the results and unposted checks, over a day old, of commits that are no open PR's head. */
const pruneGateResults = async (parts: PruneDependencies): Promise<void> => {
  const { read } = parts.sql;
  const stored = [...(await gateResults.all(read)).values(), ...(await unpostedChecks.all(read)).values()];
  const old = stored.filter(({ at }) => at < parts.clock.now() - DAY_MS);
  for (const places of groupBy(old, ({ repo }) => repo.id).values()) {
    const [{ repo }] = places;
    await pruneRepository(parts, repo, places).catch((error: unknown) =>
      logFailure(parts, `pruning the gates' results in ${repo.name}`, error),
    );
  }
};

/** Starts the background work that gates need between runs. */
export const startGateChores = (parts: FiringContext & MatchContext): void => {
  const { sql, registry } = parts;
  const post = coalesced(parts, "posting checks", () => postUnposted(parts));
  const report = coalesced(parts, "reporting on merge groups", () => reportOnGroups(parts));
  const share = coalesced(parts, "sharing the operator's gates", () => shareGates(sql, registry));
  const release = coalesced(parts, "looking at held landings again", () => sql.write(releaseLandings));
  repeat(parts, SHARE_EVERY_MS, share);
  repeat(parts, TICK_MS, report);
  repeat(parts, TICK_MS, post);
  chore(parts, "pruning the gates' results", DAY_MS, () => pruneGateResults(parts));
  registry.on("change", share);
  // A gate may have been mended or removed.
  registry.on("change", release);
};
