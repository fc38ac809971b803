import { checkName } from "../automation/report-names.ts";
import { logFailure } from "../background/chore.ts";
import type { Core } from "../core.ts";
import type { CheckRun } from "../github/check-run.ts";
import { RestPrOrIssue } from "../github/filters.ts";
import { MINUTE_MS } from "../store/entries.ts";
import { type QueuedGroup, queuedGroups } from "../store/gate-results.ts";
import { enqueueAll, type Fire } from "../store/queue.ts";
import { addUnposted } from "../store/unposted-checks.ts";
import { automationsFor } from "../triggers/intake/match.ts";
import { findGates, fireForPr } from "./find.ts";
import { type Standing, standingOf } from "./standing.ts";
import { gatedFromRest } from "./subject.ts";

/** A gate that will not run, such as an agent's on a stranger's PR, is not asked for ever. */
const MOST_LOOKS_THAT_START = 8;

const checkOf = (name: string, pr: number, standing: Standing): CheckRun => {
  const check = (conclusion: CheckRun["conclusion"], title: string, summary = title): CheckRun => ({
    name,
    conclusion,
    output: { title, summary },
  });
  if (standing.state === "passed") return check("success", `Passed on #${pr}`);
  if (!("verdict" in standing) || standing.state === "queued") return check("neutral", `It does not hold #${pr}`);
  const { kind, command } = standing.verdict;
  const summary = `See this check on #${pr}. Next: \`${command}\``;
  return kind === "wait"
    ? check(undefined, `Waiting for its result on #${pr}`, summary)
    : check("failure", `It has not passed on #${pr}`, summary);
};

/** A gate's routine is written for a PR, so a group's head is given the result of its PR's head. */
const reportOnGroup = async (core: Core, key: string, group: QueuedGroup): Promise<void> => {
  const { sql, access, bus } = core;
  const { repo, head } = group;
  const all = await automationsFor(core, repo);
  // One account's rate limit is not sat out here, where the other groups would wait behind it.
  const github = access.reader(repo).with({ deadline: Date.now() });
  const pr = gatedFromRest(repo, await github.find(`/repos/${repo.name}/pulls/${group.pr}`, RestPrOrIssue));
  if (!pr) return sql.write((query) => queuedGroups.delete(query, key));

  // A lander's check may be required too, and so may a gate's that this PR's filters leave out.
  const checks = new Map<string, CheckRun>();
  for (const automation of all) {
    if (automation.report === "check")
      checks.set(automation.key, checkOf(checkName(automation), pr.number, { state: "no objection" }));
  }
  const fires: Fire[] = [];
  for (const gate of await findGates(core, pr)) {
    if (!gate.check) continue;
    const standing = await standingOf(sql.read, gate, pr);
    checks.set(gate.key, checkOf(gate.check, pr.number, standing));
    if (standing.state === "due" && gate.kind === "working" && group.looks < MOST_LOOKS_THAT_START)
      fires.push(await fireForPr(core, gate.automation, pr, gate.headEvent));
  }
  for (const automationKey of group.selfReporting) checks.delete(automationKey);

  await sql.write(async (query) => {
    // A gate that ended meanwhile has asked for another look.
    if ((await queuedGroups.get(query, key))?.looks !== group.looks) return;
    const shown = { ...group.shown };
    for (const [automationKey, check] of checks) {
      const state = check.conclusion ?? "pending";
      // A gate runs again on many events, such as the PR's entering the queue, and that takes no result back.
      if (shown[automationKey] === state || (shown[automationKey] && !check.conclusion)) continue;
      shown[automationKey] = state;
      await addUnposted(query, { repo, pr: 0, head, automationKey }, check);
    }
    const isSettled = [...checks.values()].every(({ conclusion }) => conclusion);
    await queuedGroups.set(query, key, { ...nextLook(group), shown, ...(isSettled && { dueAt: undefined }) });
    await enqueueAll(query, fires);
  });
  bus.send("queued", undefined);
};

const nextLook = (group: QueuedGroup): QueuedGroup => ({
  ...group,
  dueAt: Date.now() + Math.min(1000 * 2 ** group.looks, 5 * MINUTE_MS),
  looks: group.looks + 1,
});

/** Without a result on the group's own head, a required check stalls GitHub's merge queue. */
export const reportOnGroups = async (core: Core): Promise<void> => {
  const { sql } = core;
  for (const [key, group] of await queuedGroups.all(sql.read)) {
    if ((group.dueAt ?? Infinity) > Date.now()) continue;
    await reportOnGroup(core, key, group).catch(async (error: unknown) => {
      logFailure(core, `reporting on the merge group of ${group.repo.name}#${group.pr}`, error);
      await sql.write(async (query) => {
        const current = await queuedGroups.get(query, key);
        if (current) await queuedGroups.set(query, key, nextLook(current));
      });
    });
  }
};
