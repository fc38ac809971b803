import { checkAutomations } from "../engine/doctor/automations.ts";
import { runDoctor } from "../runtime/doctor/doctor.ts";
import type { Finding } from "../runtime/doctor/finding.ts";
import { type DoctorReport, totalsOf } from "../runtime/doctor/report.ts";
import { html, type Markup } from "../runtime/report/markup.ts";
import type { RoutineHost } from "../runtime/routine/host.ts";
import type { WorkflowContext } from "./host.ts";
import { isPrivileged } from "./trust.ts";

const ICONS: Record<Finding["status"], string> = { ok: "✅", warning: "⚠️", failure: "❌" };

/** Turns text into markup, with whatever is between backticks as code. */
const withCode = (text: string): Markup[] =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? html`<code>${part}</code>` : html`${part}`));

const rowOf = (finding: Finding): Markup =>
  html`<tr><td>${ICONS[finding.status]} ${finding.status}</td><td>${finding.name}</td><td>${withCode(finding.message)}</td><td>${finding.status === "ok" ? "" : withCode(finding.fix)}</td></tr>`;

export const doctorSummary = (checks: Finding[]): Markup[] => [
  html`<p>${totalsOf(checks)}</p>`,
  html`<table><tr><th>Status</th><th>Check</th><th>Found</th><th>Fix</th></tr>${checks.map(rowOf)}</table>`,
];

/** As with routines, the workspace is not looked at on a privileged event, where it may hold a stranger's files. */
export const doctorStep = (host: RoutineHost, { repo, eventName, workspace }: WorkflowContext): Promise<DoctorReport> =>
  runDoctor(host, { repo, checkout: isPrivileged(eventName) ? undefined : workspace, checkAutomations });
