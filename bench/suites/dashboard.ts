import { performance } from "node:perf_hooks";
import { withDashboard } from "../../scripts/demo/dashboard.ts";
import { addHistory, type PastRun } from "../../scripts/demo/history.ts";
import { DIST, save, withUser } from "../../scripts/demo/user.ts";
import { ensure, type Row, type Suite } from "../suite.ts";
import { BARE_NODE, median, node, race, ratio } from "../timing.ts";

const AUTOMATIONS = 10_000;
const RUNS = 100_000;
const ROUNDS = 9;
const TOKEN = "the-admin-token-of-the-benchmark";

const definitions = Array.from(
  { length: AUTOMATIONS },
  (_, at) => `[automation.job-${at}]\nroutine = "pr-next"\non = [{ every = "1d" }]\n`,
).join("\n");

/** The hard case: all within the chart's day, nine in ten of one automation, and only the oldest failed. */
const history = (): PastRun[] =>
  Array.from({ length: RUNS }, (_, at) => ({
    automation: `job-${at % 10 ? 0 : at / 10}`,
    trigger: "every",
    status: at === 0 ? "failed" : "ok",
    agoMs: (RUNS - at) * 800,
    output: `result ${at}\n`,
  }));

const PAGES: [measure: string, path: string, shows: string][] = [
  ["The overview", "/", "100,000"],
  ["The overview, over 30 days", "/?span=month", "100,000"],
  ["The last page of automations", "/automations?page=200", "job-9999"],
  ["A search of automations", "/automations?q=job-77", "of 111"],
  ["The newest runs", "/history", "result 99999"],
  ["The one failed run", "/history?status=failed", "result 0"],
  ["The same, among one automation's 90,000", "/automations/job-0?status=failed", "result 0"],
];

const time = async (url: URL, shows: string): Promise<number> => {
  const start = performance.now();
  const response = await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } });
  ensure((await response.text()).includes(shows), `${url.pathname}${url.search} to show "${shows}"`);
  return performance.now() - start;
};

export const dashboard: Suite = {
  name: "dashboard",
  run: () =>
    withUser(async (user) => {
      user.env.JOUET_ADMIN_TOKEN = TOKEN;
      save(user, ".config/jouet/automations.toml", definitions);
      await addHistory(user, history());
      return withDashboard(user, async (link) => {
        const rows: Row[] = [];
        for (const [measure, path, shows] of PAGES) {
          const times: number[] = [];
          for (let round = 0; round < ROUNDS; round++) times.push(await time(new URL(path, link), shows));
          const figure = median(times);
          const against = "100,000 runs, 10,000 automations";
          const ours = `${Math.round(figure)} ms`;
          rows.push({ kind: "measured", measure, ours, against, figure, unit: "", targets: [{ atMost: 100 }] });
        }
        const script = node(`${DIST}/jouet.cjs`, "automation", "runs");
        const runs = { name: "`jouet automation runs`, start to exit", script, shows: ["job-0"] };
        const [ours, bare] = await race(user, ROUNDS, [runs, BARE_NODE]);
        return [...rows, { ...ratio(ours, bare, { atMost: 100 }), figure: ours.ms, unit: "" }];
      });
    }),
};
