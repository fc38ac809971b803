import { prRef } from "../../runtime/github/api/target.ts";
import { verdictOf } from "../../runtime/report/blocks.ts";
import { prChangedFire } from "../automation/fires.ts";
import { checkName } from "../automation/report-names.ts";
import { logFailure } from "../background/chore.ts";
import type { Core } from "../core.ts";
import { GATE_PENDING } from "../gates/standing.ts";
import type { Claimed } from "../store/leases.ts";
import type { Fire } from "../store/queue.ts";
import { automationsFor, openPrFires } from "../triggers/intake/match.ts";
import type { Attempt } from "./attempt.ts";

/** Together they outlast the five minutes that checks get to show up. */
const LOOK_DELAYS_MS = [5000, 60_000, 250_000];

/** These can pass with no webhook to say so, or with one that came before the API had caught up. */
const PASSING = ["checks_pending", "mergeable_unknown", "blocked", "approval_unknown", "changed", GATE_PENDING];

/** Another look at a PR that was only waiting. */
export const laterLook = (run: Claimed, { automation, observer, repo }: Attempt): Fire[] => {
  const delayMs = LOOK_DELAYS_MS[run.looks];
  if (!run.collapses || !repo || !run.pr || delayMs === undefined) return [];
  const ref = prRef({ repo: repo.name, number: run.pr });
  const judged = observer.judged.get(ref);
  const wasSkipped = observer.landed.get(ref)?.result === "skipped";
  // The branch requires the check that this run has only now posted, and its event starts no run.
  const lackedOwn = automation.report === "check" && judged?.tally.missing.includes(checkName(automation));
  const mayPass = !wasSkipped && judged && (lackedOwn || PASSING.includes(verdictOf(observer, judged).action));
  return mayPass
    ? [
        prChangedFire(automation, repo.name, run.pr, "later_look", {
          delayMs: lackedOwn && run.looks === 0 ? 0 : delayMs,
          looks: run.looks + 1,
          depth: run.depth,
        }),
      ]
    : [];
};

/** Our own merge moves the base of other PRs. Its webhook will say so too, where there are webhooks. */
export const afterMerges = async (core: Core, { observer, repo }: Attempt): Promise<Fire[]> => {
  const merged = [...observer.landed].flatMap(([ref, { result }]) =>
    result === "merged" ? (observer.judged.get(ref)?.pr ?? []) : [],
  );
  for (const pr of merged) core.bus.send("wake", { repo: pr.repo, base: pr.base });
  if (!repo || (core.settings.receivesWebhooks && repo.installation)) return [];
  const fires: Fire[] = [];
  try {
    for (const base of new Set(merged.filter((pr) => pr.repo === repo.name).map((pr) => pr.base))) {
      fires.push(...(await openPrFires(core, repo, await automationsFor(core, repo), "push", base)));
    }
  } catch (error) {
    logFailure(core, `listing the PRs of ${repo.name} after a merge`, error);
  }
  return fires;
};
