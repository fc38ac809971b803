import type { GitHub } from "../../../runtime/github/api/client.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import type { Automation } from "../../automation/automation.ts";
import { prChangedFire } from "../../automation/fires.ts";
import type { Core } from "../../core.ts";
import type { Permissions, Repo } from "../../github/repo.ts";
import type { WebhookPayload } from "../../github/webhook-payload.ts";
import { type PollCursor, pollCursors } from "../../store/cursors.ts";
import { enqueueAll, type Fire } from "../../store/queue.ts";
import { firesOf } from "../intake/match.ts";
import { FEEDS, readFeed } from "./feeds.ts";
import { readPrChanges } from "./pr-changes.ts";

/** One automation's look for one kind of event in one repository. */
export interface Look {
  automation: Automation;
  event: string;
  repo: Repo;
  /** Where news begins, if this is the first. */
  since: number;
}

type Found = { moved: Pick<PollCursor, "feed" | "prs">; fires: Fire[] } | undefined;

const READS: Permissions = {
  checks: "read",
  contents: "read",
  issues: "read",
  pull_requests: "read",
  statuses: "read",
};

/** The other automations have cursors of their own. */
const ownFires = async (
  core: Core,
  { automation, repo }: Look,
  name: string,
  payload: WebhookPayload,
): Promise<Fire[]> =>
  (await firesOf(core, { name, payload, repo, isPolled: true })).filter(
    (fire) => fire.automation.key === automation.key,
  );

const RestRepository = is.object({ id: is.number, full_name: is.string, default_branch: is.string });

const findEvents = async (core: Core, github: GitHub, look: Look, old: PollCursor | undefined): Promise<Found> => {
  const { repo, event, since } = look;
  const feed = FEEDS[event];
  const read = feed && (await readFeed(github, repo.name, feed, old?.feed, since));
  if (!read) return undefined;
  const repository = read.hooks.length > 0 ? await github.find(`/repos/${repo.name}`, RestRepository) : undefined;
  const fires: Fire[] = [];
  for (const payload of read.hooks)
    fires.push(...(await ownFires(core, look, feed.name, { ...payload, ...(repository && { repository }) })));
  return { moved: { feed: read.cursor }, fires: fires.filter(({ collapses }) => !collapses) };
};

const findChanges = async (core: Core, github: GitHub, look: Look, old: PollCursor | undefined): Promise<Found> => {
  const { automation, repo } = look;
  const { cursor, changes } = await readPrChanges(github, repo.name, automation, old?.prs);
  if (JSON.stringify(cursor) === JSON.stringify(old?.prs)) return undefined;
  const fires: Fire[] = [];
  for (const { pr, cause } of changes) {
    // A push or a label may be our own doing, and is matched like a webhook so that a loop is cut off.
    if (cause === "pull_request") fires.push(...(await ownFires(core, look, cause, { pull_request: pr })));
    else fires.push(prChangedFire(automation, repo.name, pr.number, cause));
  }
  return { moved: { prs: cursor }, fires };
};

/** Queues what is new, in the transaction that moves the cursor, unless another service has moved it first. */
export const lookAt = async (core: Core, look: Look): Promise<void> => {
  const { sql, access, bus } = core;
  const { automation, event, repo } = look;
  const id = `${automation.key} ${event} ${repo.id}`;
  const old = await pollCursors.get(sql.read, id);
  const find = event in FEEDS ? findEvents : findChanges;
  const found = await find(core, access.client({ repo, permissions: READS }), look, old);
  // If the definition changed meanwhile, the news was matched against something else, and is read again next time.
  if (!found || core.registry.byKey(automation.key) !== automation) return;
  const stored = sql.write(async (query) => {
    if ((await pollCursors.get(query, id))?.version !== old?.version) return;
    await pollCursors.set(query, id, { ...found.moved, repo: repo.name, version: (old?.version ?? 0) + 1 });
    await enqueueAll(query, found.fires);
  });
  if (found.fires.length > 0) bus.send("queued", undefined);
  await stored;
};
