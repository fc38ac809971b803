import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "../fixtures/github/index.ts";
import { save } from "../scripts/demo/user.ts";
import { bodies, flood, mib, RESIDENT, type Server, type Site, withService, withSite } from "./service-rig.ts";
import { ensure, type Row, type Suite } from "./suite.ts";
import { ends, median } from "./timing.ts";

const SECONDS = 20 * 60;
const READS_A_SECOND = 5;
const WRITE_EVERY_S = 10;
const SPIN_EVERY_S = 30;
const FAULT_EVERY_S = 7;
const SETTLE_S = 120;
const ENDINGS = ["ok", "failed", "interrupted", "skipped"];

const AUTOMATIONS = `
[automation.query]
routine = "query"
on = [{ github = "pull_request.edited" }]

[automation.write]
routine = "write"
args = ["--yes"]
on = [{ github = "pull_request.labeled" }]

[automation.spin]
routine = "spin"
on = [{ github = "pull_request.unlabeled" }]
`;

/** Each event has a title of its own, so a comment that is there twice is a repeated write. */
const WRITE = `--- about: Measured
--- capabilities: github.read, github.write
return { examples = { {} }, run = function()
	github.request("POST", "/repos/acme/widgets/issues/1/comments", { body = joue.event.payload.pull_request.title })
end }
`;

const SPIN = "--- about: Measured\nreturn { run = function() while true do end end }\n";

const FAULTS: Fault[] = [
  { respond: { status: 502 }, forMs: 1500 },
  { respond: "drop", times: 3 },
  { respond: { status: 403, headers: { "retry-after": "2" }, body: { message: "secondary rate limit" } }, times: 2 },
  { respond: "drop", after: true, when: { path: "/comments" } },
  { respond: { status: 500, body: "<html>" }, forMs: 5000 },
];

const sum = (counts: number[]): number => counts.reduce((all, count) => all + count, 0);

const endedAs = (service: Server, status: string): Promise<number> =>
  service.metric(`jouet_runs_total{status="${status}"}`);

const soak = async (site: Site, service: Server, comments: { body: string }[]): Promise<Row[]> => {
  const sent = { edited: 0, labeled: 0, unlabeled: 0 };
  const [answers, memory]: [number[], number[]] = [[], []];
  const send = async (action: keyof typeof sent, count: number): Promise<void> => {
    answers.push((await flood(site, service, bodies(site, action, count))).p99Ms);
    sent[action] += count;
  };

  const startedAt = Date.now();
  for (let second = 0; second < SECONDS; second++) {
    await sleep(startedAt + second * 1000 - Date.now());
    if (second % FAULT_EVERY_S === 0) site.sim.fault(FAULTS[(second / FAULT_EVERY_S) % FAULTS.length] as Fault);
    await send("edited", READS_A_SECOND);
    if (second % WRITE_EVERY_S === 0) await send("labeled", 1);
    if (second % SPIN_EVERY_S === 0) await send("unlabeled", 1);
    if (second % 10 === 0) memory.push(await service.metric(RESIDENT));
    site.sim.requests.length = 0;
  }

  const total = sent.edited + sent.labeled + sent.unlabeled;
  const ended = async (): Promise<number[]> => Promise.all(ENDINGS.map((status) => endedAs(service, status)));
  // Runs that met an outage are tried again later.
  for (let waited = 0; waited < SETTLE_S && sum(await ended()) < total; waited++) await sleep(1000);
  const writes = comments.map(({ body }) => body);
  const counts = await ended();
  ensure(writes.length > 0, "some writes to be made");
  const [early, late] = ends(memory);
  const measured = { kind: "measured", unit: "", against: "" } as const;
  return [
    {
      ...measured,
      measure: "Webhooks without a run that ended",
      ours: ENDINGS.map((status, at) => `${counts[at]} ${status}`).join(", "),
      against: `${sent.edited} reads, ${sent.labeled} writes, ${sent.unlabeled} spins`,
      figure: total - sum(counts),
      targets: [{ atMost: 0 }],
    },
    {
      ...measured,
      measure: "Writes made twice",
      ours: `${writes.length} made`,
      figure: writes.length - new Set(writes).size,
      targets: [{ atMost: 0 }],
    },
    {
      ...measured,
      measure: "The slowest answer to a webhook, in ms",
      ours: `median ${Math.round(median(answers))} ms`,
      figure: Math.max(...answers),
      targets: [],
    },
    {
      ...measured,
      measure: "Memory in the last fifth, against the second",
      ours: `${mib(early)}, then ${mib(late)}`,
      figure: late / early,
      unit: "×",
      targets: [{ atMost: 1.1 }],
    },
  ];
};

const measure = (site: Site): Promise<Row[]> => {
  const { comments } = site.repo.openPr();
  save(site, ".config/jouet/automations.toml", AUTOMATIONS);
  save(site, ".config/jouet/routines/write.luau", WRITE);
  save(site, ".config/jouet/routines/spin.luau", SPIN);
  return withService(site, (service) => soak(site, service, comments));
};

export const serviceSoak: Suite = { name: "service-soak", isLong: true, run: () => withSite(measure) };
