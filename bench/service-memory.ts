import { bareVm, bodies, flood, mib, RESIDENT, ranWell, type Site, withService, withSite } from "./service-rig.ts";
import type { Row, Suite } from "./suite.ts";
import { ends } from "./timing.ts";

const RUNS = 50_000;
const BATCH = 1000;

const measure = async (site: Site): Promise<Row[]> => {
  const samples: number[] = [];
  await withService(site, async (service) => {
    for (let sent = BATCH; sent <= RUNS; sent += BATCH) {
      await flood(site, service, bodies(site, "edited", BATCH));
      await ranWell(service, sent);
      samples.push(await service.metric(RESIDENT));
      site.sim.requests.length = 0;
    }
  });
  const [early, late] = ends(samples);
  const bare = ends(await bareVm<number[]>(site, "memory", RUNS));
  return [
    {
      kind: "measured",
      measure: "Memory over the last 10,000 of 50,000 runs, against the second 10,000",
      ours: `${mib(early)}, then ${mib(late)}`,
      against: `the bare VM: ${bare.map(mib).join(", then ")}`,
      figure: late / early,
      unit: "×",
      targets: [{ atMost: 1.1 }],
    },
  ];
};

export const serviceMemory: Suite = { name: "service-memory", isLong: true, run: () => withSite(measure) };
