import { quoteWord } from "../../base/text/words.ts";
import { GHOST } from "../../github/api/actor.ts";
import { prRef, sameName } from "../../github/api/target.ts";
import { SKIPPED_AS_DRAFT } from "../../github/pr/attention.ts";
import { type Criteria, ghPr, isMeantBase, judge, READY } from "../../github/pr/judge.ts";
import { isServiceReport } from "../../github/pr/own-check.ts";
import type { Snapshot } from "../../github/pr/snapshot.ts";
import type { Tally } from "../../github/pr/tally.ts";
import { shortSha } from "../../github/pr/view.ts";
import { type Hold, type Landing, type Stuck, skipped, stuck } from "../landing.ts";
import { blockerHold } from "./blockers.ts";
import { DEPENDENCY_BOTS } from "./dependency-update.ts";
import type { LandOptions } from "./options.ts";
import { stallHold } from "./queue-token.ts";

const carries = (pr: Snapshot, label: string): string | undefined => pr.labels?.find((name) => sameName(name, label));

/** A bot may be named `renovate[bot]`, `app/renovate` or just `renovate`. A deleted account is nobody. */
const isAuthor = ({ author }: Snapshot, login: string): boolean =>
  author !== undefined &&
  author !== GHOST &&
  [login.replace(/^app\/(.*)/, "$1[bot]"), `${login}[bot]`].some((spelling) => sameName(spelling, author));

const headMoved = (pr: Snapshot, judged: string): Hold =>
  stuck("head_moved", `The head is now ${shortSha(pr.headOid)}, not ${shortSha(judged)}`, `jouet pr next ${prRef(pr)}`);

export const changing = (pr: Snapshot): Stuck =>
  stuck("changed", "The PR changed while it was being judged", `jouet pr next ${prRef(pr)}`, "wait");

/** Whether this PR, at this head, is one to land at all. */
export const selectionHold = ({ host, options, pinned, updates }: Landing, pr: Snapshot): Hold | undefined => {
  if (host.event?.name === "issue_comment" && host.event.action === "deleted")
    return skipped("the comment was deleted");
  const lacked = options.label.find((label) => !carries(pr, label));
  if (lacked !== undefined) return skipped(`it does not carry the label ${lacked}`);
  if (options.author.length > 0 && !options.author.some((login) => isAuthor(pr, login))) {
    return skipped(`its author is ${pr.author}, not ${options.author.join(" or ")}`);
  }
  if (options.update_type.length > 0 && !DEPENDENCY_BOTS.includes(pr.author ?? "")) {
    return skipped(`its author is ${pr.author}, not Dependabot or Renovate`);
  }
  if (pr.state === "closed") return undefined;
  // A read can lag behind our own update.
  if (pinned && updates.get(pinned) === pr.headOid) return changing(pr);
  if (pinned && !pr.headOid.startsWith(pinned)) return headMoved(pr, pinned);
  // The judgement says more of a base that is another PR's branch.
  if (options.into.length > 0 && !isMeantBase(options.into, pr) && !pr.parent) {
    const reason = `Its base is ${pr.base}, and --into names ${options.into.join(" and ")}`;
    return stuck("wrong_base", reason, ghPr("view", pr));
  }
  return blockerHold(options.block_label, pr);
};

/** A check that the base branch requires counts whatever `--ignore` says. */
export const criteriaOf = ({ required, ignore, allow_threads, into }: LandOptions): Criteria => ({
  required,
  ignore,
  keepsRequired: true,
  allowThreads: allow_threads,
  into,
});

const whyNoEvidence = ({ checks, total, draftSkips }: Tally): string => {
  if (checks.some(isServiceReport)) return "No checks ran on this head but jouet's own reports";
  if (draftSkips.length > 0) return SKIPPED_AS_DRAFT;
  return total > 0 ? "Every check on this head was skipped" : "No checks ran on this head";
};

/** The shared judgement, and what only a merge needs on top of it. */
export const readinessHold = ({ host, options }: Landing, pr: Snapshot): Hold | undefined => {
  const { next, tally } = judge(pr, host.clock.now(), criteriaOf(options));
  const land = `jouet pr land ${prRef(pr)}${pr.parent ? ` --into ${quoteWord(pr.base)}` : ""}`;
  if (options.message !== undefined && pr.queue === "available" && pr.state === "open") {
    const reason = `The merge queue of ${pr.base} writes its own commit messages, so --message cannot apply`;
    return stuck("message_not_allowed", reason, land);
  }
  // Told at once, and not after the wait for CI.
  const stall = (next.action === READY || next.kind === "wait") && stallHold(pr, tally);
  if (stall) return stall;
  const noChecks = (reason: string): Hold => stuck("no_checks", reason, `${land} --allow-no-checks`);
  // No wait would bring a check that counts.
  const countsNone = options.required && pr.rules.required.length === 0 && !options.allow_no_checks;
  if (countsNone && [READY, "checks_pending"].includes(next.action))
    return noChecks("The base branch requires no checks, so none count");
  if (next.action !== READY) return { kind: "stuck", next };
  if (!tally.hasEvidence && !options.allow_no_checks) return noChecks(whyNoEvidence(tally));
  const { methods } = pr.rules;
  if (pr.queue !== "none" || methods.includes(options.method)) return undefined;
  const allowed = methods.length > 0 ? `only ${methods.join(" and ")}` : "no merge method";
  const command = methods[0]
    ? `${land} --method ${methods[0]}`
    : `gh ruleset check ${quoteWord(pr.base)} --repo ${pr.repo}`;
  return stuck("method_not_allowed", `${pr.base} allows ${allowed}, not ${options.method}`, command);
};
