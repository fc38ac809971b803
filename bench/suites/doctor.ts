import { join } from "node:path";
import { ACTION_REFERENCE } from "../../runtime/base/project.ts";
import { checkOut, DIST, type User, withUser } from "../../scripts/demo/user.ts";
import type { Row, Suite } from "../suite.ts";
import { BARE_NODE, node, race, ratio, type Side } from "../timing.ts";

const ROUNDS = 9;
const LATENCY_MS = 100;
const PRS = 6;

const CI = "name: CI\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{ run: npm test }]\n";

const LAND = `name: land
on:
  workflow_run: { workflows: [CI], types: [completed] }
permissions: write-all
jobs:
  land:
    runs-on: ubuntu-latest
    steps:
      - uses: ${ACTION_REFERENCE}
        with: { routine: land, args: --yes --label automerge }
`;

const timeDoctor = async (user: User): Promise<Row[]> => {
  const { repo, sim } = user;
  checkOut(user, "main");
  repo.writeFile(".github/workflows/ci.yml", CI);
  repo.writeFile(".github/workflows/land.yml", LAND);
  repo.protect("main", { checks: ["test"] });
  for (let n = 1; n <= PRS; n++) {
    const pr = repo.openPr();
    pr.workflowRun({ workflow: "CI" }).job("test", "success");
    if (n <= PRS / 2) pr.merge();
  }
  sim.latencyMs = LATENCY_MS;
  const doctor: Side = {
    name: "`jouet doctor`, 100 ms of latency",
    script: node(join(DIST, "jouet.cjs"), "doctor"),
    shows: ["0 failures, 0 warnings"],
  };
  const [ours, bare] = await race(user, ROUNDS, [doctor, BARE_NODE]);
  const inTurn = {
    ...bare,
    name: `${bare.name} and the same requests in turn, computed`,
    ms: bare.ms + ours.requests * LATENCY_MS,
  };
  return [ratio(ours, bare), ratio(ours, inTurn, { atMost: 1 })];
};

export const doctor: Suite = { name: "doctor", run: () => withUser(timeDoctor) };
