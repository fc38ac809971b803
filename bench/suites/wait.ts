import { Simulator } from "../../fixtures/github/index.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { endpointsAt } from "../../runtime/github/api/endpoints.ts";
import { tokenChain } from "../../runtime/github/api/tokens.ts";
import { currentOf } from "../../runtime/github/event/event.ts";
import { argsOf, usageOf } from "../../runtime/primitives/command-line.ts";
import { PRIMITIVES } from "../../runtime/primitives/index.ts";
import { perform } from "../../runtime/primitives/perform.ts";
import { contextOf } from "../../runtime/routine/execute.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";
import { parseArgv } from "../../runtime/usage/argv.ts";
import { ensure, type Row, type Suite } from "../suite.ts";

const LENGTH_S = 30 * 60;
const CHANGES = 10;
const LATENCY_MS = 100;
const GH_INTERVAL_S = 10;
/** How soon the end is noticed depends on where it falls between two looks, so it is tried in each second of a gap. */
const SHIFTS_S = Array.from({ length: 13 }, (_, seconds) => seconds);

const hostOn = ({ clock, transport }: Simulator): RoutineHost => {
  const { signal } = new AbortController();
  const ignore = (): void => {};
  const credentials = tokenChain([{ name: "the benchmark", read: () => "simulated-token" }], "", ignore);
  const endpoints = endpointsAt("http://127.0.0.1");
  const github = new GitHub({ endpoints, credentials, transport, clock, signal, note: ignore });
  return {
    github: async () => github,
    workTree: undefined,
    current: currentOf({ repo: "acme/widgets" }),
    event: undefined,
    env: {},
    clock,
    output: { print: ignore, note: ignore, progress: ignore },
    signal,
    logDirectory: undefined,
  };
};

const waitOnce = async (shiftS: number): Promise<{ counted: number; sent: number; lateS: number }> => {
  const sim = new Simulator({ clock: simulatedClock(Date.parse("2027-01-04T09:00:00Z")) });
  sim.latencyMs = LATENCY_MS;
  const pr = sim.repo("acme/widgets").openPr();
  const run = pr.workflowRun();
  for (let n = 1; n <= CHANGES; n++) {
    const job = run.job(`test ${n}`, "in_progress");
    sim.at(((LENGTH_S * n) / CHANGES + (n === CHANGES ? shiftS : 0)) * 1000, () => job.finish());
  }
  const endsAt = sim.clock.now() + (LENGTH_S + shiftS) * 1000;

  const command = PRIMITIVES.find((primitive) => primitive.name === "wait.ci");
  if (command?.kind !== "command") throw new Error("there is no command `wait ci`");
  const args = argsOf(command, parseArgv(usageOf(command), [pr.ref, "--timeout", "1h"], {}));
  const { exitCode, text } = await perform(command, args, contextOf({ host: hostOn(sim), catalog: [] }));
  ensure(exitCode === 0 && run.state === "success", `the wait to end in success after the last check, not: ${text}`);
  return {
    counted: sim.requests.filter(({ counted }) => counted).length,
    sent: sim.requests.length,
    lateS: (sim.clock.now() - endsAt) / 1000,
  };
};

const run = async (): Promise<Row[]> => {
  const waits = await Promise.all(SHIFTS_S.map(waitOnce));
  const worst = (key: "counted" | "sent" | "lateS"): number => Math.max(...waits.map((each) => each[key]));
  return [
    {
      kind: "measured",
      measure: "Requests that count against the rate limit",
      ours: `${worst("counted")} of ${worst("sent")} sent`,
      against: `\`gh pr checks --watch\`: ${LENGTH_S / GH_INTERVAL_S}, computed from its ${GH_INTERVAL_S} s interval`,
      figure: worst("counted"),
      unit: "",
      targets: [{ atMost: 45 }],
    },
    {
      kind: "measured",
      measure: "From the last check to the end of the wait",
      ours: `worst of ${waits.length} waits`,
      against: "",
      figure: worst("lateS"),
      unit: " s",
      targets: [{ atMost: 15 }],
    },
  ];
};

export const wait: Suite = { name: "wait", run };
