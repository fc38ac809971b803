import { setTimeout as sleep } from "node:timers/promises";
import { save } from "../scripts/demo/user.ts";
import { bareVm, mib, RESIDENT, type Server, type Site, until, withService, withSite } from "./service-rig.ts";
import { ensure, type Row, type Suite } from "./suite.ts";
import { median } from "./timing.ts";

const RUNS = 100_000;
const PRS = 1000;
const SLEEPERS = RUNS / PRS - 1;
const BATCH = 20;
const WAKES = 15;

const SLEEPER =
  '--- about: Measured\n--- capabilities: github.read\nreturn { run = function() joue.sleep("3d") end }\n';

const automation = (name: string, routine: string): string =>
  `[automation.${name}]\nroutine = "${routine}"\non = [{ github = "pull_request.assigned" }]\n`;

const parked = (service: Server, count: number): Promise<void> =>
  until(`${count} runs to be parked`, async () => (await service.metric("jouet_runs_waiting")) >= count, 250);

const measure = async (site: Site): Promise<Row[]> => {
  const { app, repo, sim } = site;
  const sleepers = Array.from({ length: SLEEPERS }, (_, at) => automation(`sleeper-${at}`, "sleeper"));
  save(site, ".config/jouet/routines/sleeper.luau", SLEEPER);
  save(site, ".config/jouet/automations.toml", automation("waiter", "waiter") + sleepers.join(""));
  const prs = Array.from({ length: PRS }, () => repo.openPr());
  const jobs = prs.map((pr) => pr.check("test", "in_progress"));

  const { bytes, wakeMs } = await withService(site, async (service) => {
    for (let sent = 0; sent < PRS; sent += BATCH) {
      for (const pr of prs.slice(sent, sent + BATCH))
        await app.send("pull_request", app.payload("pull_request", "assigned", pr));
      await parked(service, (sent + BATCH) * (SLEEPERS + 1));
    }
    await sleep(5000);
    const bytes = await service.metric(RESIDENT);

    const times: number[] = [];
    for (const [at, job] of jobs.slice(-WAKES).entries()) {
      const number = PRS - WAKES + at + 1;
      let readAt: number | undefined;
      sim.before({ body: new RegExp(`"n\\d*":${number}\\b`) }, () => {
        readAt = performance.now();
      });
      job.finish();
      const sentAt = performance.now();
      await app.send("check_run", app.payload("check_run", "completed", job));
      await until("a run to wake", async () => (await service.metric('jouet_runs_total{status="ok"}')) > at, 500);
      ensure(readAt !== undefined, "the woken run to read its PR");
      times.push((readAt ?? 0) - sentAt);
    }
    return { bytes, wakeMs: median(times) };
  });

  const common = { kind: "measured", unit: "" } as const;
  return [
    {
      ...common,
      measure: "Memory with 100,000 runs parked, in MiB",
      ours: mib(bytes),
      against: `the bare VM, holding 1,000: ${mib(await bareVm(site, "waiting", PRS))}`,
      figure: bytes / 2 ** 20,
      targets: [{ atMost: 300 }],
    },
    {
      ...common,
      measure: "From a webhook until one of them reads its PR, in ms",
      ours: `${Math.round(wakeMs)} ms`,
      against: "",
      figure: wakeMs,
      targets: [{ atMost: 100 }],
    },
  ];
};

export const serviceParked: Suite = { name: "service-parked", isLong: true, run: () => withSite(measure) };
