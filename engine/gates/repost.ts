import { messageOf } from "../../runtime/base/errors.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import type { Bus } from "../background/bus.ts";
import type { GitHubContext } from "../github/access.ts";
import { putCheckRun } from "../github/check-run.ts";
import { WriteLimitReached } from "../github/pacer.ts";
import type { Priority } from "../github/priority.ts";
import { announceResult, gateResults, heldLandings, placeKey, prPrefix } from "../store/gate-results.ts";
import { isLaneBusy } from "../store/queue.ts";
import type { Query } from "../store/sql.ts";
import {
  postponeUnposted,
  removeUnposted,
  reported,
  type UnpostedCheck,
  unpostedChecks,
  unpostedTexts,
} from "../store/unposted-checks.ts";

/** A longer wait for one check's turn would hold up the checks of other accounts. */
const LONGEST_WAIT_MS = 5000;
/** Few enough that an urgent check does not wait behind a backlog. */
const MAX_IN_A_ROUND = 10;

class Superseded extends Error {}

const isStillUnposted = async (query: Query, check: UnpostedCheck): Promise<boolean> =>
  (await unpostedChecks.get(query, placeKey(check)))?.id === check.id;

/** False if a run in the check's lane is about to post a newer one, which an old pass must not overwrite. */
const isLatest = async (query: Query, check: UnpostedCheck): Promise<boolean> =>
  !(check.lane && (await isLaneBusy(query, check.lane))) && isStillUnposted(query, check);

const send = async (parts: GitHubContext, appId: number, check: UnpostedCheck, priority: Priority): Promise<void> => {
  const { sql, access, clock, signal } = parts;
  const { repo, head } = check;
  const sleep = (ms: number): Promise<void> =>
    ms > LONGEST_WAIT_MS ? Promise.reject(new WriteLimitReached()) : clock.sleep(ms, signal);
  const spender = { tenant: repo.name.toLowerCase(), automation: check.automationKey, lane: check.lane, priority };
  // The turn to write is taken first, so that nothing is read from GitHub for a check that cannot be written yet.
  await access.pacer(repo).takeTurn({ method: "POST", spender, signal, patienceMs: LONGEST_WAIT_MS });
  const beforeWrite = async (): Promise<undefined> => {
    if (!(await isLatest(sql.read, check))) throw new Superseded();
  };
  const text = await unpostedTexts.get(sql.read, placeKey(check));
  if (!text) throw new Superseded();
  const github = access
    .client({ repo, permissions: { checks: "write" } }, spender)
    .with({ clock: { now: () => clock.now(), sleep }, deadline: clock.now() + LONGEST_WAIT_MS, beforeWrite });
  await putCheckRun(github, repo.name, head, appId, text);
};

const notePosted = async (query: Query, check: UnpostedCheck): Promise<void> => {
  // If a run posted meanwhile, this check may have overwritten the newer one, so the lane's next run must post again.
  if (!(await isStillUnposted(query, check))) return reported.delete(query, check.lane ?? "");
  await removeUnposted(query, check);
  await announceResult(query, check, (await gateResults.get(query, placeKey(check)))?.outcome === "passed");
};

/** The unposted checks that are due, starting with those that a merge is waiting for. */
const dueChecks = async (query: Query): Promise<{ check: UnpostedCheck; isAwaited: boolean }[]> => {
  const due = [...(await unpostedChecks.all(query)).values()].filter(({ dueAt }) => dueAt <= query.clock.now());
  if (due.length === 0) return [];
  const held = new Set([...(await heldLandings.all(query)).keys()].map((key) => key.replace(/\S+$/, "")));
  return due
    .map((check) => ({ check, isAwaited: check.pr === 0 || held.has(prPrefix(check.repo, check.pr)) }))
    .sort((a, b) => Number(b.isAwaited) - Number(a.isAwaited) || a.check.dueAt - b.check.dueAt);
};

/** Posts the checks that their runs could not, as the write limit and GitHub allow. */
export const postUnposted = async (parts: GitHubContext & { bus: Bus }): Promise<void> => {
  const { sql, settings, bus } = parts;
  const appId = settings.app?.id;
  if (appId === undefined) return;
  const exhausted = new Set<string>();
  let tried = 0;
  for (const { check, isAwaited } of await dueChecks(sql.read)) {
    if (tried === MAX_IN_A_ROUND) return;
    // Each automation of each repository has a share of the limit, which can run out before the others' do.
    const share = `${check.repo.id} ${check.automationKey}`;
    if (!check.repo.installation || exhausted.has(share) || !(await isLatest(sql.read, check))) continue;
    // Postponing the next try claims this one, so that only one of several services posts the check.
    const isOurs = await sql.write(async (query) => {
      const stored = await unpostedChecks.get(query, placeKey(check));
      if (stored?.id !== check.id || stored.dueAt !== check.dueAt) return false;
      await unpostedChecks.set(query, placeKey(check), { ...check, dueAt: query.clock.now() + 2 * LONGEST_WAIT_MS });
      return true;
    });
    if (!isOurs) continue;
    tried++;
    try {
      await send(parts, appId, check, isAwaited ? "merge" : "gate");
      await sql.write((query) => notePosted(query, check));
      bus.send("queued", undefined);
    } catch (error) {
      if (error instanceof WriteLimitReached) exhausted.add(share);
      if (error instanceof WriteLimitReached || error instanceof Superseded) continue;
      const retryAt = error instanceof TransientError ? error.retryAt : undefined;
      await sql.write(async (query) => {
        if (await isStillUnposted(query, check)) await postponeUnposted(query, check, messageOf(error), retryAt);
      });
    }
  }
};
