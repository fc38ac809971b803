import { setTimeout as sleep } from "node:timers/promises";
import { save } from "../scripts/demo/user.ts";
import {
  bareVm,
  bodies,
  type Flood,
  flood,
  ranWell,
  type Server,
  type Site,
  until,
  withProbot,
  withService,
  withSite,
} from "./service-rig.ts";
import { ensure, type Row, type Suite, type Target } from "./suite.ts";
import { median } from "./timing.ts";

const WARM_UP = 500;
const DELIVERIES = 2000;
const ROUNDS = 3;
const LANDINGS = 5;
const CHECK_EVENTS = 200;

const AUTO_LAND = `
[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
`;

/** The quicker a routine, the more often it could run. */
const WATCHER = `
[automation.watcher]
routine = "query"
on = [{ github = "pr.changed", labels = ["watched"] }]
`;

type Unit = Extract<Row, { kind: "measured" }>["unit"];

const row = (
  measure: string,
  ours: string,
  against: string,
  figure: number,
  unit: Unit,
  ...targets: Target[]
): Row => ({
  kind: "measured",
  measure,
  ours,
  against,
  figure,
  unit,
  targets,
});

const rate = (perSecond: number): string => `${Math.round(perSecond)}/s`;
const time = (ms: number): string => `${Math.round(ms)} ms`;

interface Round {
  ours: Flood;
  runsPerSecond: number;
  probot: Flood;
  bare: number;
}

const rounds = async (site: Site, service: Server, probot: Server): Promise<Round[]> => {
  const send = (server: Server, count: number): Promise<Flood> => flood(site, server, bodies(site, "edited", count));
  await send(probot, WARM_UP);
  await send(service, WARM_UP);
  await ranWell(service, WARM_UP);
  const all: Round[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    site.sim.requests.length = 0;
    const ours = await send(service, DELIVERIES);
    await ranWell(service, WARM_UP + round * DELIVERIES);
    const runsPerSecond = (DELIVERIES * 1000) / (performance.now() - ours.startedAt);
    all.push({ ours, runsPerSecond, probot: await send(probot, DELIVERIES), bare: await bareVm(site, "rate", 1000) });
    const queries = site.sim.sent({ body: "viewer" }).filter(({ status }) => status === 200);
    ensure(queries.length === 2 * DELIVERIES, `one query for each delivery on each side, not ${queries.length} in all`);
  }
  return all;
};

const throughput = async (site: Site): Promise<Row[]> => {
  const all = await withService(site, (service) => withProbot(site, (probot) => rounds(site, service, probot)));
  const middle = (figure: (round: Round) => number): number => median(all.map(figure));
  const [acks, theirs] = [middle(({ ours }) => ours.perSecond), middle(({ probot }) => probot.perSecond)];
  const [p99, theirP99] = [middle(({ ours }) => ours.p99Ms), middle(({ probot }) => probot.p99Ms)];
  const [runs, bare] = [middle(({ runsPerSecond }) => runsPerSecond), middle((round) => round.bare)];
  const alike = await bareVm(site, "rate", 1000, "simulator");
  return [
    row("Webhooks answered", rate(acks), `Probot: ${rate(theirs)}`, acks / theirs, "×", { atLeast: 2 }),
    row("Their 99th percentile, in ms", time(p99), `Probot: ${time(theirP99)}`, p99, "", { atMost: 50 }),
    row(
      "Runs of one primitive",
      rate(runs),
      `the bare VM: ${rate(bare)}`,
      runs / bare,
      "×",
      { atLeast: 0.5 },
      { atLeast: 0.75 },
    ),
    row("The same runs", rate(runs), `the bare VM with the request: ${rate(alike)}`, runs / alike, "×"),
  ];
};

/** From the moment that a labelled PR's check passes until GitHub is asked to merge it. */
const greenToMergeMs = async ({ app, repo, sim }: Site): Promise<number> => {
  const times: number[] = [];
  for (let landing = 0; landing < LANDINGS; landing++) {
    app.muted = false;
    const pr = repo.openPr({ labels: ["automerge"] });
    const check = pr.check("test", "in_progress");
    await sleep(1000);
    const greenAt = performance.now();
    sim.before({ method: "PUT", path: "/merge" }, () => times.push(performance.now() - greenAt));
    check.finish("success");
    await until("the PR to merge", () => pr.merged !== null, 10);
    await app.settled();
    app.muted = true;
  }
  return median(times);
};

/** The ends of one PR's checks, spread over a second. None was heard to start, so none is deferred. */
const burst = async ({ app, repo }: Site): Promise<void> => {
  const pr = repo.openPr({ labels: ["watched"] });
  const events = Array.from({ length: CHECK_EVENTS }, (_, at) =>
    app.payload("check_run", "completed", pr.check(`test ${at}`, "success")),
  );
  const spread = events.map((event, at) => sleep((at * 1000) / CHECK_EVENTS).then(() => app.send("check_run", event)));
  ensure(
    (await Promise.all(spread)).every((status) => status >= 200 && status < 300),
    "every event to be accepted",
  );
};

const runsOfBurst = async (site: Site, service: Server): Promise<number> => {
  // The look over open PRs that a service takes at its start is not part of the burst.
  await sleep(1000);
  await burst(site);
  await sleep(2500);
  const runs = await service.metric("jouet_run_seconds_count");
  ensure(runs > 0 && (await service.metric("jouet_inbox_deliveries")) === 0, "every event to be dealt with");
  return runs;
};

const landing = async (site: Site): Promise<Row[]> => {
  site.repo.writeFile(".jouet/automations.toml", AUTO_LAND);
  save(site, ".config/jouet/automations.toml", WATCHER);
  const [runs, ms] = await withService(site, async (service) => [
    await runsOfBurst(site, service),
    await greenToMergeMs(site),
  ]);
  const [handled, theirMs] = await withProbot(site, async () => {
    site.sim.requests.length = 0;
    await burst(site);
    return [site.sim.requests.length, await greenToMergeMs(site)];
  });
  return [
    row(
      "From the last green webhook to the merge, in ms",
      time(ms),
      `Probot, judging nothing: ${time(theirMs)}`,
      ms,
      "",
      { atMost: 1000 },
    ),
    row(`Runs for ${CHECK_EVENTS} check events in a second`, String(runs), `Probot: ${handled}`, runs, "", {
      atMost: 5,
    }),
  ];
};

export const service: Suite = {
  name: "service",
  run: async () => [...(await withSite(throughput)), ...(await withSite(landing))],
};
