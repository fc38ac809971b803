import { html } from "hono/html";
import type { AutomationAdmin } from "../../../engine/admin/admin.ts";
import { durationText, subjectOf } from "../../../engine/admin/history.ts";
import { findRun, isOver, viewOf, type WriteView } from "../../../engine/store/history.ts";
import { readLogOrWarn } from "../../../engine/store/run-log.ts";
import { exitName } from "../../../runtime/base/errors.ts";
import { stripControls } from "../../../runtime/base/text/words.ts";
import { type TimelineStep, timelineOf } from "../../../runtime/routine/log/views.ts";
import { percent } from "../view/chart.ts";
import {
  automationPath,
  badge,
  card,
  definitionList,
  emptyNotice,
  relativeTime,
  table,
  triggerName,
  untrusted,
  utc,
} from "../view/components.ts";
import type { Html, Page, PageRequest } from "../view/layout.ts";

const outcomeBadge = (outcome: string | undefined): Html => {
  if (outcome === undefined) return badge("act", "No answer");
  return badge(/^(2\d\d|ended|skipped)$/.test(outcome) ? "ok" : "failed", outcome);
};

const writeRow = ({ at, entry, outcome }: WriteView, now: number): Html =>
  html`<tr><td><code>${untrusted(entry)}</code></td><td>${outcomeBadge(outcome)}</td><td class="quiet">${relativeTime(at, now)}</td></tr>`;

const stepRow = ({ at, name, detail, ms, error }: TimelineStep, start: number, totalMs: number): Html => {
  const offsetMs = at - start;
  const width = Math.max((ms ?? 0) / totalMs, 0.01);
  return html`<tr>
    <td><code class="name">${name}</code>${detail && html`<small>${untrusted(detail)}</small>`}${error && html`<small>${badge("failed", "Error")} ${untrusted(error)}</small>`}</td>
    <td class="quiet">+${durationText(offsetMs)}</td>
    <td><svg width="100%" height="10" aria-hidden="true"><rect class="track" width="100%" height="10" rx="3"/>
      <rect class="${error ? "broke" : "step"}" x="${percent(Math.min(offsetMs / totalMs, 1 - width))}" width="${percent(width)}" height="10" rx="3"/></svg></td>
    <td class="quiet">${durationText(ms)}</td>
  </tr>`;
};

const timeline = (steps: TimelineStep[], start: number): Html => {
  const totalMs = Math.max(1, ...steps.map(({ at, ms = 0 }) => at - start + ms));
  const rows = steps.map((step) => stepRow(step, start, totalMs));
  return table("steps", ["Call", "Start", "Span", "Took"], rows);
};

export const runPage = async (
  { sql, registry }: AutomationAdmin,
  { name: id, now }: PageRequest,
): Promise<Page | undefined> => {
  const row = await findRun(sql.read, id);
  if (!row) return undefined;
  const run = await viewOf(sql.read, row);
  const steps = timelineOf(await readLogOrWarn(sql.read, row));
  const name = registry.byKey(row.automation_key)?.name;
  const title = `${name ?? run.automation}${row.run_number ? `, run ${row.run_number}` : ""}`;
  const nothing = (text: string): Html => emptyNotice(isOver(run) ? text : "This shows when the run is over.");
  const at = run.started_at ?? run.queued_at;

  const summary = definitionList({
    Automation: name ? html`<a href="${automationPath(name)}">${name}</a>` : `${run.automation} (removed)`,
    Trigger: `${triggerName(run.trigger)}${run.fires ? `, ${run.fires} fires joined` : ""}${run.late ? ", late" : ""}`,
    About: subjectOf(run),
    [run.started_at ? "Started" : "Queued"]: html`${relativeTime(at, now)}<small>${utc(at)}</small>`,
    "Parked until": run.parked_until && utc(run.parked_until),
    Took: durationText(run.duration_ms),
    "Exit code": run.exit_code !== undefined && `${run.exit_code} (${exitName(run.exit_code)})`,
  });
  const output = run.output?.trim() ? html`<pre>${stripControls(run.output)}</pre>` : nothing("It printed nothing.");
  const json =
    run.json !== undefined &&
    html`<details><summary>JSON</summary><pre>${JSON.stringify(run.json, null, 2)}</pre></details>`;
  const writes = run.writes
    ? table(
        "writes",
        ["Request", "Answer", "When"],
        run.writes.map((write) => writeRow(write, now)),
      )
    : emptyNotice(isOver(run) ? "It wrote nothing." : "None so far.");
  return {
    title,
    isLive: !isOver(run),
    body: html`<div class="heading"><h1>${title}</h1>${badge(run.status)}</div>
      ${run.reason && html`<p class="notice ${run.status}">${untrusted(run.reason)}</p>`}
      <section class="card">${summary}</section>
      ${card("Output", html`${output}${json}`)}
      ${card("Writes", writes)}
      ${card("Timeline", steps.length > 0 ? timeline(steps, row.started_at ?? row.queued_at) : nothing("It called no primitive."))}
      <p class="quiet">Run <code>${run.id}</code></p>`,
  };
};
