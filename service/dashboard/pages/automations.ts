import { html } from "hono/html";
import { type AutomationSummary, summaryOf } from "../../../engine/admin/list.ts";
import type { Automation } from "../../../engine/automation/automation.ts";
import { endReason } from "../../../engine/automation/fires.ts";
import { type DefinitionProblem, problemText } from "../../../engine/automation/parse.ts";
import { kindOf } from "../../../engine/automation/triggers.ts";
import type { Core } from "../../../engine/core.ts";
import { controls } from "../../../engine/store/controls.ts";
import { slotCursors } from "../../../engine/store/cursors.ts";
import { recentRuns } from "../../../engine/store/history.ts";
import type { RunRow } from "../../../engine/store/run-row.ts";
import { commandLine, plural } from "../../../runtime/base/text/words.ts";
import { type Html, type Page, postButton, type Visit } from "../layout.ts";
import {
  automationPath,
  badge,
  browse,
  card,
  count,
  empty,
  facts,
  runPath,
  STATUSES,
  searchBox,
  searchOf,
  table,
  theirs,
  utc,
  when,
} from "../parts.ts";
import { historyCard } from "./runs.ts";

const RECENT_RUNS = 10;
const MOST_PROBLEMS = 10;

export const problemsNotice = (problems: DefinitionProblem[]): Html | false =>
  problems.length > 0 &&
  html`<section class="notice failed" role="alert">
    <strong>${plural(problems.length, "mistake")} in the definitions. An automation with one does not run.</strong>
    <ul>${problems.slice(0, MOST_PROBLEMS).map((problem) => html`<li>${problem.automation && html`<b>${theirs(problem.automation)}</b> `}<code>${theirs(problemText(problem))}</code></li>`)}</ul>
    ${problems.length > MOST_PROBLEMS && html`<code>jouet automation list</code> shows them all.`}
  </section>`;

type Standing = AutomationSummary & { hasEnded: boolean };

/** Reads only this automation's entries: a page shows a few of what may be thousands. */
const standingOf = async (core: Core, automation: Automation): Promise<Standing> => {
  const state = await controls.get(core.sql.read, automation.key);
  const cursors = await slotCursors.all(core.sql.read, `${automation.key} `);
  return {
    ...(await summaryOf(core, automation, cursors, state)),
    hasEnded: endReason(automation, state) !== undefined,
  };
};

const buttons = (visit: Visit, { name, paused, hasEnded }: Standing): Html => {
  const button = (action: string, label: string): Html =>
    postButton(visit, `${automationPath(name)}/${action}`, label, `${label} ${name}`);
  return html`<div class="buttons">${paused || hasEnded ? button("resume", "Resume") : button("pause", "Pause")}${button("run", "Run")}</div>`;
};

const nextFire = ({ paused, held, hasEnded, next_fire }: Standing, { on }: Automation): Html => {
  if (paused) return html`<span class="badge act"><i aria-hidden="true">‖</i>Paused</span>`;
  if (held) return html`${badge("skipped", hasEnded ? "Ended" : "Capped")}<small>${held}</small>`;
  if (next_fire) return when(next_fire);
  const waitsFor = on.some((trigger) => !kindOf(trigger).isOneOff)
    ? "on an event"
    : on.length > 0
      ? "never again"
      : "by hand";
  return html`<span class="quiet">${waitsFor}</span>`;
};

/** Oldest first, as time runs in the chart. */
const results = (runs: RunRow[]): Html => {
  const [last] = runs;
  if (!last) return html`<span class="quiet">never run</span>`;
  const marks = runs.toReversed().map(({ id, status, queued_at }) => {
    const label = `${STATUSES[status].label}, ${utc(queued_at)}`;
    return html`<a class="${status}" href="${runPath(id)}" title="${label}" aria-label="${label}">${STATUSES[status].mark}</a>`;
  });
  return html`<div class="marks">${marks}</div><small>${STATUSES[last.status].label}, ${when(last.started_at ?? last.queued_at)}</small>`;
};

export const automationTable = async (core: Core, visit: Visit, automations: Automation[]): Promise<Html> => {
  if (automations.length === 0)
    return empty(
      html`No automations yet. <code>jouet automation install</code> lists some to start from; yours go in <code>${core.registry.operatorPath}</code>.`,
    );
  const rows = automations.map(async (automation) => {
    const standing = await standingOf(core, automation);
    return html`<tr>
      <td><a class="name" href="${automationPath(standing.name)}">${standing.name}</a><small>${theirs(standing.triggers.join(", ") || "no trigger")}</small></td>
      <td>${nextFire(standing, automation)}</td>
      <td>${results(await recentRuns(core.sql.read, automation.key, RECENT_RUNS))}</td>
      <td>${buttons(visit, standing)}</td>
    </tr>`;
  });
  return table("automations", ["Automation", "Next fire", "Recent results", "Controls"], await Promise.all(rows));
};

export const automationsPage = async (core: Core, visit: Visit): Promise<Page> => {
  const all = core.registry.all();
  const { items, pager } = browse(visit, all, ({ name, routine, repo = [] }) => `${name} ${routine} ${repo.join(" ")}`);
  const list =
    items.length === 0 && searchOf(visit)
      ? empty("No automation matches that.")
      : html`${await automationTable(core, visit, items)}${pager}`;
  return {
    title: "Automations",
    body: html`<h1>Automations</h1>${problemsNotice(core.registry.problems())}
      ${card(`${count(all.length)} defined`, list, searchBox(visit, "Name, routine or repo"))}`,
  };
};

export const automationPage = async (core: Core, visit: Visit): Promise<Page | undefined> => {
  const automation = core.registry.byName(visit.name);
  if (!automation) return undefined;
  const standing = await standingOf(core, automation);
  const summary = facts({
    Routine: html`<code>${theirs(commandLine([standing.routine, ...standing.args]))}</code>`,
    Triggers: html`${standing.triggers.length > 0 ? standing.triggers.map((trigger) => html`<div>${theirs(trigger)}</div>`) : "none"}`,
    "Next fire": nextFire(standing, automation),
    Repositories: automation.home?.name ?? automation.repo?.join(", "),
    Folder: automation.cwd,
  });
  return {
    title: standing.name,
    body: html`<div class="heading"><h1>${standing.name}</h1>${buttons(visit, standing)}</div>
      <section class="card">${summary}</section>
      ${await historyCard(core, visit, automation.key)}`,
  };
};
