import { html } from "hono/html";
import type { Core } from "../../../engine/core.ts";
import { type WatchedPr, watchedPrs } from "../../../engine/store/watched-prs.ts";
import { formatAge } from "../../../runtime/base/text/duration.ts";
import type { Html, Page, Visit } from "../layout.ts";
import { badge, browse, card, empty, runPath, searchBox, searchOf, table, theirs, utc } from "../parts.ts";

const KINDS = {
  act: { rank: 0, badge: badge("act") },
  wait: { rank: 1, badge: badge("waiting") },
  done: { rank: 2, badge: badge("ok", "Ready") },
};

/** Those that need a person come first, and then those that have been stuck longest. */
export const rankedPrs = async ({ sql }: Core): Promise<WatchedPr[]> =>
  [...(await watchedPrs.all(sql.read)).values()].sort(
    (a, b) => KINDS[a.verdict.kind].rank - KINDS[b.verdict.kind].rank || a.since - b.since,
  );

const row = ({ ref, title, url, automation, run, verdict, since }: WatchedPr): Html => html`<tr>
  <td><a class="name" href="${/^https?:/.test(url) ? url : runPath(run)}">${theirs(title)}</a><small>${ref} · <a href="${runPath(run)}">${automation}</a></small></td>
  <td>${KINDS[verdict.kind].badge}</td>
  <td>${theirs(verdict.reason)}${verdict.command && html`<small><code>${verdict.command}</code></small>`}</td>
  <td class="quiet" title="Since ${utc(since)}">${formatAge(Date.now() - since)}</td>
</tr>`;

export const prTable = (prs: WatchedPr[]): Html =>
  prs.length > 0
    ? table("prs", ["Pull request", "State", "Why", "For"], prs.map(row))
    : empty("No PR is being watched. One shows here while an automation such as auto-land waits on it.");

export const prsPage = async (core: Core, visit: Visit): Promise<Page> => {
  const { items, pager } = browse(visit, await rankedPrs(core), (pr) => `${pr.ref} ${pr.title} ${pr.automation}`);
  const list = items.length === 0 && searchOf(visit) ? empty("No PR matches that.") : html`${prTable(items)}${pager}`;
  return {
    title: "Pull requests",
    body: html`<h1>Pull requests</h1>${card("Being watched", list, searchBox(visit, "Title or repository"))}`,
  };
};
