import { startingComment } from "../../event/comment.ts";
import { quoteWord } from "../../text/words.ts";
import { hasWriteAccess } from "../access.ts";
import { GHOST, isBot, loginOf } from "../actor.ts";
import { type Push, readPushes } from "../pr/pushes.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { shortSha } from "../pr/view.ts";
import { prRef, sameName } from "../target.ts";
import type { Details } from "./details.ts";
import { ghPr } from "./gates.ts";
import { type Hold, type Landing, stuck } from "./landing.ts";

/** Someone's word that the PR may land. It covers the head and the base that it was given on. */
interface Approval {
  /** As in "The label automerge". */
  what: string;
  by: string;
  /** NaN when GitHub shows no record of it. */
  at: number;
  /** The command that gives it again. */
  again: string;
}

const approvalsOf = ({ host, options }: Landing, pr: Snapshot, { events }: Details): Approval[] => {
  const labels = options.label.map((name) => {
    const given = events.findLast(({ label }) => label && sameName(label.name, name));
    const edit = (flag: string): string => `${ghPr("edit", pr)} --${flag}-label ${quoteWord(name)}`;
    return {
      what: `The label ${name}`,
      by: loginOf(given?.actor),
      at: Date.parse(given?.createdAt ?? ""),
      again: `${edit("remove")} && ${edit("add")}`,
    };
  });
  const comment = startingComment(host);
  if (!comment) return labels;
  const [command = ""] = (comment.body ?? "").trim().split(/\s/);
  const again = `${ghPr("comment", pr)} --body ${quoteWord(command)}`;
  return [
    ...labels,
    { what: "The comment", by: comment.user?.login ?? GHOST, at: Date.parse(comment.created_at ?? ""), again },
  ];
};

/**
 * Whether a label or a comment still approves the PR as it is now. Only GitHub's own timestamps are compared.
 * They count in whole seconds, so what happened in the same second is taken to have come later.
 */
export const approvalHold = async (landing: Landing, pr: Snapshot, details: Details): Promise<Hold | undefined> => {
  const approvals = approvalsOf(landing, pr, details);
  if (approvals.length === 0) return undefined;
  const github = await landing.host.github();
  const unproven = (reason: string): Hold =>
    stuck("approval_unknown", reason, `jouet wait pr ${prRef(pr)} --until any-change`, "wait");
  const unrecorded = approvals.find(({ at }) => Number.isNaN(at));
  if (unrecorded) return unproven(`${unrecorded.what} is not in the PR's timeline yet`);

  const isFork = !sameName(pr.headRepo ?? "", pr.repo);
  const pushes = pr.headRepo
    ? await readPushes(github, pr.headRepo, pr.head, Math.min(...approvals.map(({ at }) => at)))
    : undefined;
  // Without its record, a branch of this repository is still one that only writers can push to.
  if (isFork && !pushes) {
    const reason = `The token cannot see when ${pr.headRepo ?? "the deleted fork"} was pushed to, so no approval is known to cover this head`;
    return stuck("approval_unknown", reason, `jouet pr land ${prRef(pr)} --sha ${pr.headOid}`);
  }
  if (isFork && pushes?.[0]?.after !== pr.headOid)
    return unproven(`GitHub has not recorded the push of ${shortSha(pr.headOid)} yet`);

  const access = new Map<string, boolean>();
  const isWriter = async (login: string): Promise<boolean> => {
    // GitHub lists no App as a collaborator, and one that pushed a branch here has shown that it can.
    const isProven = isBot(login) && !isFork && (login === pr.author || pushes?.some(({ by }) => by === login));
    if (!access.has(login)) access.set(login, isProven || (await hasWriteAccess(github, pr.repo, login)));
    return access.get(login) === true;
  };
  const isOurUpdate = ({ before, after }: Push): boolean => landing.updates.get(after) === before;

  for (const { what, by, at, again } of approvals) {
    const stale = (since: string): Hold =>
      stuck("approval_stale", `${what} was given before ${since}; give it again`, again);
    if (!(await isWriter(by)))
      return stuck("approval_invalid", `${what} came from ${by}, who has no write access`, again);
    if (details.events.some(({ label, createdAt }) => !label && Date.parse(createdAt) >= at))
      return stale(`the base changed to ${pr.base}`);
    for (const push of pushes ?? []) {
      if (Date.parse(push.at) < at || isOurUpdate(push) || (await isWriter(push.by))) continue;
      return stale(`${push.by}, who has no write access, pushed ${shortSha(push.after)}`);
    }
  }
  return undefined;
};
