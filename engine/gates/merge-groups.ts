import { checkName } from "../automation/report-names.ts";
import type { Bus } from "../background/bus.ts";
import { type Background, logFailure } from "../background/chore.ts";
import { RestPrOrIssue } from "../github/filters.ts";
import { MINUTE_MS } from "../store/entries.ts";
import { type QueuedGroup, queuedGroups } from "../store/gate-results.ts";
import { enqueueAll, type Fire } from "../store/queue.ts";
import type { CheckRun } from "../store/unposted-checks.ts";
import { addUnposted } from "../store/unposted-checks.ts";
import { automationsFor } from "../triggers/intake/match.ts";
import { findGates, fireForPr, type GateSources } from "./find.ts";
import { type GateStatus, gateStatus } from "./status.ts";
import { gatedFromRest } from "./subject.ts";

type MergeGroupDependencies = Background & GateSources & { bus: Bus };

/** Only a group's first passes start due gates, since some never run, such as an agent's gate on a stranger's PR. */
const MAX_PASSES_THAT_START_GATES = 8;

const checkOf = (name: string, pr: number, status: GateStatus): CheckRun => {
  const check = (conclusion: CheckRun["conclusion"], title: string, summary = title): CheckRun => ({
    name,
    conclusion,
    output: { title, summary },
  });
  if (status.state === "passed") return check("success", `Passed on #${pr}`);
  if (!("verdict" in status) || status.state === "queued") return check("neutral", `It does not hold #${pr}`);
  const { kind, command } = status.verdict;
  const summary = `See this check on #${pr}. Next: \`${command}\``;
  return kind === "wait"
    ? check(undefined, `Waiting for its result on #${pr}`, summary)
    : check("failure", `It has not passed on #${pr}`, summary);
};

/** A gate's routine is written for a PR, so a group's head is given the result of its PR's head. */
const reportOnGroup = async (parts: MergeGroupDependencies, key: string, group: QueuedGroup): Promise<void> => {
  const { sql, access, bus, clock } = parts;
  const { repo, head } = group;
  const all = await automationsFor(parts, repo);
  // The deadline makes a rate limit fail at once, since waiting for it would hold up other accounts' groups.
  const github = access.reader(repo).with({ deadline: clock.now() });
  const pr = gatedFromRest(repo, await github.find(`/repos/${repo.name}/pulls/${group.pr}`, RestPrOrIssue));
  if (!pr) return sql.write((query) => queuedGroups.delete(query, key));

  // A lander's check may be required too, and so may a gate's that this PR's filters leave out.
  const checks = new Map<string, CheckRun>();
  for (const automation of all) {
    if (automation.report === "check")
      checks.set(automation.key, checkOf(checkName(automation), pr.number, { state: "no objection" }));
  }
  const fires: Fire[] = [];
  for (const gate of await findGates(parts, pr)) {
    if (!gate.check) continue;
    const status = await gateStatus(sql.read, gate, pr);
    checks.set(gate.key, checkOf(gate.check, pr.number, status));
    if (status.state === "due" && gate.kind === "working" && group.looks < MAX_PASSES_THAT_START_GATES)
      fires.push(await fireForPr(parts, gate.automation, pr, gate.headEvent));
  }
  for (const automationKey of group.selfReporting) checks.delete(automationKey);

  await sql.write(async (query) => {
    // A gate that ended meanwhile has changed the count, and the next pass reports its result.
    if ((await queuedGroups.get(query, key))?.looks !== group.looks) return;
    const shown = { ...group.shown };
    for (const [automationKey, check] of checks) {
      const state = check.conclusion ?? "pending";
      // A gate runs again on many events, such as the PR entering the queue, so a posted result never goes back to pending.
      if (shown[automationKey] === state || (shown[automationKey] && !check.conclusion)) continue;
      shown[automationKey] = state;
      await addUnposted(query, { repo, pr: 0, head, automationKey }, check);
    }
    const isSettled = [...checks.values()].every(({ conclusion }) => conclusion);
    await queuedGroups.set(query, key, {
      ...rescheduled(group, clock.now()),
      shown,
      ...(isSettled && { dueAt: undefined }),
    });
    await enqueueAll(query, fires);
  });
  bus.send("queued", undefined);
};

const rescheduled = (group: QueuedGroup, now: number): QueuedGroup => ({
  ...group,
  dueAt: now + Math.min(1000 * 2 ** group.looks, 5 * MINUTE_MS),
  looks: group.looks + 1,
});

/** Posts the gates' results on merge groups' heads, without which a required check stalls GitHub's merge queue. */
export const reportOnGroups = async (parts: MergeGroupDependencies): Promise<void> => {
  const { sql, clock } = parts;
  for (const [key, group] of await queuedGroups.all(sql.read)) {
    if ((group.dueAt ?? Infinity) > clock.now()) continue;
    await reportOnGroup(parts, key, group).catch(async (error: unknown) => {
      logFailure(parts, `reporting on the merge group of ${group.repo.name}#${group.pr}`, error);
      await sql.write(async (query) => {
        const current = await queuedGroups.get(query, key);
        if (current) await queuedGroups.set(query, key, rescheduled(current, clock.now()));
      });
    });
  }
};
