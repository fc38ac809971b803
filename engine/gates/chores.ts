import { groupBy } from "../../runtime/base/collections.ts";
import { chore, coalesced, logFailure, repeat } from "../background/chore.ts";
import type { Core } from "../core.ts";
import type { Repo } from "../github/repo.ts";
import { DAY_MS } from "../store/entries.ts";
import { type CheckPlace, gateResults, placeKey, releaseLandings } from "../store/gate-results.ts";
import { removeUnposted, unpostedChecks } from "../store/unposted-checks.ts";
import { reportOnGroups } from "./merge-groups.ts";
import { SHARE_EVERY_MS, shareGates } from "./other-machines.ts";
import { postUnposted } from "./repost.ts";

const TICK_MS = 1000;

const pruneRepository = async ({ sql, directory, prs }: Core, stored: Repo, places: CheckPlace[]): Promise<void> => {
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
const pruneGateResults = async (core: Core): Promise<void> => {
  const { read } = core.sql;
  const stored = [...(await gateResults.all(read)).values(), ...(await unpostedChecks.all(read)).values()];
  const old = stored.filter(({ at }) => at < Date.now() - DAY_MS);
  for (const places of groupBy(old, ({ repo }) => repo.id).values()) {
    const [{ repo }] = places;
    await pruneRepository(core, repo, places).catch((error: unknown) =>
      logFailure(core, `pruning the gates' results in ${repo.name}`, error),
    );
  }
};

/** What gates need done between runs. */
export const startGateChores = (core: Core): void => {
  const post = coalesced(core, "posting checks", () => postUnposted(core));
  const report = coalesced(core, "reporting on merge groups", () => reportOnGroups(core));
  const share = coalesced(core, "sharing the operator's gates", () => shareGates(core));
  repeat(core, SHARE_EVERY_MS, share);
  core.registry.on("change", share);
  repeat(core, TICK_MS, report);
  repeat(core, TICK_MS, post);
  chore(core, "pruning the gates' results", DAY_MS, () => pruneGateResults(core));
  // A gate may have been mended or removed.
  core.registry.on(
    "change",
    coalesced(core, "looking at held landings again", () => core.sql.write((query) => releaseLandings(query))),
  );
};
