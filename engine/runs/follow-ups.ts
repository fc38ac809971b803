import { isTable } from "../../runtime/base/collections.ts";
import { prRef } from "../../runtime/github/api/target.ts";
import { verdictOf } from "../../runtime/report/blocks.ts";
import { prChangedFire, queueChangedFire } from "../automation/fires.ts";
import { checkName } from "../automation/report-names.ts";
import type { Bus } from "../background/bus.ts";
import { logFailure } from "../background/chore.ts";
import { GATE_PENDING } from "../gates/status.ts";
import { QUEUE_CHANGED } from "../github/webhook-payload.ts";
import type { ClaimedRun } from "../store/leases.ts";
import type { Fire } from "../store/queue.ts";
import { automationsFor, type MatchContext, openPrFires } from "../triggers/intake/match.ts";
import type { Attempt } from "./attempt.ts";

export type FollowUpDependencies = MatchContext & { bus: Bus };

/** Together these delays outlast the five minutes that checks get to show up. */
const RECHECK_DELAYS_MS = [5000, 60_000, 250_000];

/** These verdicts can change with no webhook to say so, or with one that came before the API had caught up. */
const TRANSIENT_VERDICTS = [
  "checks_pending",
  "mergeable_unknown",
  "blocked",
  "approval_unknown",
  "changed",
  GATE_PENDING,
];

/** A delayed fire that checks a PR again, if the run found it only waiting. */
export const recheckFires = (run: ClaimedRun, { automation, observer, repo }: Attempt): Fire[] => {
  const usualDelayMs = RECHECK_DELAYS_MS[run.recheck_count];
  if (!run.is_collapsible || !repo || !run.pr || usualDelayMs === undefined) return [];
  const ref = prRef({ repo: repo.name, number: run.pr });
  const judged = observer.judged.get(ref);
  if (!judged || observer.wasSkipped(ref)) return [];
  // The branch may require the very check that this run has just posted, whose webhook starts no run.
  const lackedOwn = automation.report === "check" && judged.tally.missing.includes(checkName(automation));
  if (!lackedOwn && !TRANSIENT_VERDICTS.includes(verdictOf(observer, judged).action)) return [];
  const delayMs = lackedOwn && run.recheck_count === 0 ? 0 : usualDelayMs;
  const options = { delayMs, looks: run.recheck_count + 1, depth: run.chain_depth };
  return [prChangedFire(automation, repo.name, run.pr, "later_look", options)];
};

/** One more pass for a queue that is left waiting, since the API can be behind the last webhook that CI will send. */
export const queueRecheckFires = (run: ClaimedRun, { automation, repo }: Attempt, document: unknown): Fire[] => {
  const isWaiting = isTable(document) && document.result === "waiting";
  if (!repo || !isWaiting || run.event?.name !== QUEUE_CHANGED || run.recheck_count > 0) return [];
  return [{ ...queueChangedFire(automation, repo.name, "later_look"), delayMs: RECHECK_DELAYS_MS[0], looks: 1 }];
};

/** Tells the other PRs on a base that our merge has moved it. Where webhooks arrive, the push's webhook fires them. */
export const afterMerges = async (parts: FollowUpDependencies, { observer, repo }: Attempt): Promise<Fire[]> => {
  const merged = [...observer.landed].flatMap(([ref, { result }]) =>
    result === "merged" ? (observer.judged.get(ref)?.pr ?? []) : [],
  );
  for (const pr of merged) parts.bus.send("wake", { repo: pr.repo, base: pr.base });
  if (!repo || (parts.settings.receivesWebhooks && repo.installation)) return [];
  const fires: Fire[] = [];
  try {
    for (const base of new Set(merged.filter((pr) => pr.repo === repo.name).map((pr) => pr.base))) {
      fires.push(...(await openPrFires(parts, repo, await automationsFor(parts, repo), "push", base)));
    }
  } catch (error) {
    logFailure(parts, `listing the PRs of ${repo.name} after a merge`, error);
  }
  return fires;
};
