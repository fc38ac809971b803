import { html } from "hono/html";
import type { RunCounts } from "../../../engine/store/run-search.ts";
import { formatAge } from "../../../runtime/base/text/duration.ts";
import { plural } from "../../../runtime/base/text/words.ts";
import { formatCount, utc } from "./components.ts";
import type { Html } from "./layout.ts";

const HEIGHT = 104;
const TOP = 20;
const BOTTOM = TOP + HEIGHT;
/** One failure among thousands of runs must still show. */
const THINNEST = 3;

export const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;

/** The next round number, such as 40 or 600. */
const ceiling = (most: number): number => {
  const step = 10 ** Math.floor(Math.log10(most));
  return Math.ceil(most / step) * step;
};

/** Widths are percentages, so that the bars fill any screen while the text keeps its size. */
export const chart = (buckets: RunCounts[], stepMs: number): Html => {
  const top = ceiling(Math.max(1, ...buckets.map(({ runs }) => runs)));
  const bar = (at: number, value: number, kind: string): Html | false => {
    const height = Math.max(THINNEST, Math.round((value / top) * HEIGHT));
    const [x, width] = [percent((at + 0.12) / buckets.length), percent(0.76 / buckets.length)];
    return (
      value > 0 &&
      html`<rect class="${kind}" x="${x}" y="${BOTTOM - height}" width="${width}" height="${height}" rx="2"/>`
    );
  };
  const bars = buckets.map(
    ({ from, runs, failures }, at) =>
      html`<g><title>From ${utc(from)}: ${plural(runs, "run")}, ${failures} failed</title>${bar(at, runs, "runs")}${bar(at, failures, "failures")}</g>`,
  );
  const spanMs = buckets.length * stepMs;
  return html`<figure class="chart">
    <svg width="100%" height="${BOTTOM + 22}" role="img" aria-label="Runs and failures over the last ${formatAge(spanMs)}">
      <pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width="5" height="5"/><line y2="5"/>
      </pattern>
      ${[TOP, TOP + HEIGHT / 2, BOTTOM].map((y) => html`<line class="rule" x2="100%" y1="${y}" y2="${y}"/>`)}
      <text y="${TOP - 6}">${formatCount(top)} per ${formatAge(stepMs).replace(/^1h$/, "hour").replace(/^1d$/, "day")}</text>
      ${bars}
      <text y="${BOTTOM + 17}">${formatAge(spanMs)} ago</text>
      <text y="${BOTTOM + 17}" x="100%" text-anchor="end">now</text>
    </svg>
    <figcaption>
      <svg width="10" height="10"><rect class="runs" width="10" height="10" rx="2"/></svg> Runs
      <svg width="10" height="10"><rect class="failures" width="10" height="10" rx="2"/></svg> Failures
    </figcaption>
  </figure>`;
};
