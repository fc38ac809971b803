import { setTimeout as sleep } from "node:timers/promises";
import type { LoggedRequest } from "../fixtures/github/wire/request.ts";
import { save } from "../scripts/demo/user.ts";
import { type Server, type Site, until, withService, withSite } from "./service-rig.ts";
import { ensure, type Row, type Suite } from "./suite.ts";

const REPOSITORIES = 300;
const PRS_EACH = 10;
const LABELLED_EACH = 3;
const LABELLED = REPOSITORIES * LABELLED_EACH;
const SWEEPS_AN_HOUR = 6;
/** An unchanged PR is judged again after half a week to a week. */
const MEAN_REST_HOURS = 0.75 * 7 * 24;
const JOBS = 200;
const JOB_GAP_MS = 150;

const AUTO_LAND = `
[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
report = "check"
`;

const sum = (requests: LoggedRequest[]): number => requests.reduce((total, { cost }) => total + cost, 0);

const untilQuiet = async ({ sim }: Site): Promise<void> => {
  for (let seen = -1; seen !== sim.requests.length; await sleep(3000)) seen = sim.requests.length;
};

const arrangeOrganisation = ({ sim }: Site): void => {
  const { now } = sim.clock;
  sim.clock.now = () => Date.now() - 3_600_000;
  for (let at = 0; at < REPOSITORIES; at++) {
    const repo = sim.repo(`acme/r${at}`);
    repo.writeFile(".jouet/automations.toml", AUTO_LAND);
    repo.protect("main", { checks: ["test"], reviews: 1 });
    for (let n = 0; n < PRS_EACH; n++) repo.openPr({ labels: n < LABELLED_EACH ? ["automerge"] : [] }).check("test");
  }
  sim.clock.now = now;
};

/** What a service spends from its start until it has swept and judged, and how many runs that took. */
const startUp = (site: Site): Promise<{ requests: LoggedRequest[]; runs: number }> => {
  site.sim.requests.length = 0;
  return withService(site, async (service: Server) => {
    await until("a sweep", () => site.sim.sent({ body: "fragment swept" }).length > 0);
    await untilQuiet(site);
    return { requests: [...site.sim.requests], runs: await service.metric("jouet_run_seconds_count") };
  });
};

const atRest = async (site: Site): Promise<Row> => {
  arrangeOrganisation(site);
  const first = await startUp(site);
  ensure(first.runs === LABELLED, `a run for each labelled PR, not ${first.runs}`);
  const second = await startUp(site);
  ensure(second.runs === 0, `no run after a restart, not ${second.runs}`);
  const sweep = sum(second.requests);
  const judging = sum(first.requests.filter(({ path }) => !path.includes("/check-runs"))) - sweep;
  const figure = Math.round(SWEEPS_AN_HOUR * sweep + judging / MEAN_REST_HOURS);
  return {
    kind: "measured",
    measure: `An hour at rest, with ${REPOSITORIES} repositories and ${LABELLED} labelled PRs`,
    ours: `${sweep} for a sweep or a restart`,
    against: `judging every PR: ${judging}`,
    figure,
    unit: "",
    targets: [{ atMost: 400 }],
  };
};

const matrix = (site: Site): Promise<Row> => {
  const { sim, repo, app } = site;
  repo.writeFile(".jouet/automations.toml", AUTO_LAND);
  return withService(site, async () => {
    await untilQuiet(site);
    sim.requests.length = 0;
    app.muted = false;
    const pr = repo.openPr({ labels: ["automerge"] });
    const workflow = pr.workflowRun();
    for (const job of Array.from({ length: JOBS }, (_, at) => workflow.job(`job ${at}`, "in_progress"))) {
      await sleep(JOB_GAP_MS);
      job.finish();
    }
    await until("the PR to merge", () => pr.merged !== null);
    await untilQuiet(site);
    const figure = sum(sim.requests);
    return {
      kind: "measured",
      measure: `Landing a PR with a matrix of ${JOBS} jobs`,
      ours: String(figure),
      against: `${app.deliveries.length} webhooks`,
      figure,
      unit: "",
      targets: [{ atMost: 40 }],
    };
  });
};

const withBareSite = <T>(use: (site: Site) => Promise<T>): Promise<T> =>
  withSite((site) => {
    save(site, ".config/jouet/automations.toml", "");
    site.env.JOUET_WRITES_PER_MINUTE = "60000";
    return use(site);
  });

export const serviceQuota: Suite = {
  name: "service-quota",
  isLong: true,
  run: async () => [await withBareSite(atRest), await withBareSite(matrix)],
};
