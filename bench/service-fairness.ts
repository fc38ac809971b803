import { setTimeout as sleep } from "node:timers/promises";
import { type Server, type Site, until, withService, withSite } from "./service-rig.ts";
import { ensure, type Row, type Suite } from "./suite.ts";

const LANDINGS = 5;
const LOOPS_PER_REPOSITORY = 16;
const COMMENTS = 300;

const automation = (name: string, routine: string, more = ""): string =>
  `[automation.${name}]\nroutine = "${routine}"\non = [{ github = "pull_request.opened" }]\n${more}\n`;

const AUTO_LAND = `
[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
report = "check"
`;

/** The files of a repository with these automations and one routine, `work`. */
const filesOf = (toml: string, body: string): Record<string, string> => ({
  ".jouet/automations.toml": toml,
  ".jouet/routines/work.luau": `--- about: Measured\n--- capabilities: github.read, github.write\nreturn { examples = { {} }, run = function() ${body} end }\n`,
});

/** The longest time from opening a labelled, green PR to its merge. Its gate has to run and post its check first. */
const slowestMergeMs = async ({ repo }: Site): Promise<number> => {
  let slowest = 0;
  for (let landing = 0; landing < LANDINGS; landing++) {
    const openedAt = performance.now();
    const pr = repo.openPr({ labels: ["automerge"] });
    pr.check("test");
    await until("the PR to merge", () => pr.merged !== null, 10);
    slowest = Math.max(slowest, performance.now() - openedAt);
    // The landings by themselves must not use up the limit on writes.
    await sleep(6000);
  }
  return slowest;
};

/** Starts a service, and measures landings in its quiet repository once `disturb` has set the others going. */
const beside = (arrange: (site: Site) => (service: Server) => Promise<void>): Promise<number> =>
  withSite((site) => {
    site.repo.commit({ files: filesOf(AUTO_LAND + automation("gate", "work", 'report = "check"'), "") });
    const disturb = arrange(site);
    return withService(site, async (service) => {
      site.app.muted = false;
      await disturb(service);
      const busy = async (): Promise<number> =>
        (await service.metric("jouet_runs_working")) + (await service.metric("jouet_runs_waiting"));
      const [before, ms] = [await busy(), await slowestMergeMs(site)];
      ensure((await busy()) >= before * 0.75, "the other repositories to be busy to the end");
      return ms;
    });
  });

const loops = ({ sim }: Site): ((service: Server) => Promise<void>) => {
  const toml = Array.from({ length: LOOPS_PER_REPOSITORY }, (_, n) => automation(`loop${n}`, "work")).join("");
  const noisy = [1, 2, 3].map((n) => sim.repo(`acme/noisy${n}`));
  for (const repo of noisy) repo.commit({ files: filesOf(toml, "while true do github.repo() end") });
  return async (service) => {
    for (const repo of noisy) repo.openPr();
    const isFull = async (): Promise<boolean> =>
      (await service.metric("jouet_runs_working")) >= noisy.length * (LOOPS_PER_REPOSITORY - 1);
    await until("the loops to start", isFull);
  };
};

const comments = ({ sim }: Site): ((service: Server) => Promise<void>) => {
  const noisy = sim.repo("acme/noisy");
  const comment = 'github.request("POST", `/repos/acme/noisy/issues/{joue.event.pr}/comments`, { body = "Hello" })';
  noisy.commit({ files: filesOf(automation("greet", "work", 'args = ["--yes"]'), comment) });
  return async (service) => {
    for (let n = 0; n < COMMENTS; n++) noisy.openPr();
    const posted = (): number => sim.sent({ method: "POST", path: "/comments" }).length;
    await until(
      "the comments to wait",
      async () => (await service.metric("jouet_runs_waiting")) + posted() >= COMMENTS,
    );
    ensure(posted() < COMMENTS / 5, "most of the comments to be pending");
  };
};

const row = (measure: string, ms: number, aloneMs: number): Row => ({
  kind: "measured",
  measure,
  ours: `${Math.round(ms)} ms`,
  against: `with no other work: ${Math.round(aloneMs)} ms`,
  figure: ms / 1000,
  unit: " s",
  targets: [{ atMost: 2 }],
});

export const serviceFairness: Suite = {
  name: "service-fairness",
  async run() {
    const alone = await beside(() => async () => {});
    return [
      row("A merge beside three repositories that loop", await beside(loops), alone),
      row(`A merge beside ${COMMENTS} pending comments`, await beside(comments), alone),
    ];
  },
};
