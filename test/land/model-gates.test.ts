import fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { GateKeeper } from "../../engine/gates/keeper.ts";
import { WorkerPool } from "../../engine/workers/pool.ts";
import { checkOn, give, writes } from "../service/setting.ts";
import { steppedService } from "./model-gates-service.ts";

// A history here runs real VMs and a real store, and takes far longer than one of model.test.ts.
const HISTORIES = Math.max(24, Math.round(Number(process.env.JOUET_MODEL_HISTORIES ?? 0) / 80));
const OPTIONS = { seed: Number(process.env.JOUET_SEED ?? 1), numRuns: HISTORIES, unbiased: true };
const TIMEOUT_MS = 180_000 + HISTORIES * 5000;

const pool = new WorkerPool(1024 ** 3);
afterAll(() => pool.close());
afterEach(() => void vi.restoreAllMocks());

/** Every gate fails a head whose SHA starts with `bad`. Those that follow every change also fail on the label `veto`. */
const GATES = {
  policy: { on: '{ github = "pr.changed" }', readsLabels: true, applies: () => true },
  pushes: { on: '{ github = "pull_request.synchronize" }', readsLabels: false, applies: () => true },
  release: { on: '{ github = "pr.changed", branches = "release/*" }', readsLabels: true, applies: () => false },
};

/** It tells the simulator when it begins and ends, and it writes, so that after a crash it is resumed from its log. */
const gateRoutine = (name) =>
  writes(`-- This must pass before jouet.pr_land or joue.call("land") merges.
    local repo = "/repos/acme/widgets"
    github.request("POST", \`{repo}/issues/{joue.event.pr}/comments\`, { body = "checking" })
    local pr = github.get(\`{repo}/pulls/{joue.event.pr}?began=${name}\`).body
    local fails = pr.head.sha:sub(1, 3) == "bad"
    for _, label in pr.labels do fails = fails or (${GATES[name].readsLabels} and label.name == "veto") end
    github.get(\`{repo}?ended=${name}&head={pr.head.sha}\`)
    return nil, if fails then 1 else 0`);

const define = (repo, { gates, cap }, broken) => {
  const tables = gates.map(
    (name) => `[automation.${name}]
      routine = "${broken[name] === "routine" ? "missing" : name}"
      args = ["--yes"]
      on = [${GATES[name].on}]
      report = "check"
      ${cap ? `max_runs = ${cap}` : ""}
      ${{ key: "timeuot = 1", syntax: "timeout = " }[broken[name]] ?? ""}\n`,
  );
  const lander = '[automation.lander]\nroutine = "land"\nargs = ["--yes"]\non = [{ github = "pr.changed" }]\n';
  give(repo, lander + tables.join(""), Object.fromEntries(gates.map((name) => [name, gateRoutine(name)])));
};

const gate = fc.nat(1);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("push"), isBad: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("run"), gate }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("crash"), gate }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("toggle pause"), gate }) },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant("break"), gate, how: fc.constantFrom("key", "syntax", "routine") }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("toggle veto") }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("toggle refusal of checks") }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("restart") }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("resume runs"), cancels: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("land") }) },
);
const history = fc.record({
  gates: fc.constantFrom(["policy"], ["pushes"], ["policy", "pushes"], ["policy", "release"]),
  cap: fc.constantFrom(0, 0, 1, 2),
  steps: fc.array(step, { minLength: 2, maxLength: 6 }),
});

const passing = { kind: "run", gate: 0 };
const [crash, veto, refusal] = [
  { kind: "crash", gate: 0 },
  { kind: "toggle veto" },
  { kind: "toggle refusal of checks" },
];
const resume = (cancels) => ({ kind: "resume runs", cancels });
/** Each way for a gate to vanish, and what the oracle says of a merge in spite of it. */
const VANISHINGS = [
  ["never ran on this head", { steps: [passing, { kind: "push", isBad: true }] }, "would fail"],
  ["passed before a label", { steps: [passing, { kind: "toggle veto" }] }, "would fail"],
  ["is paused", { steps: [passing, { kind: "toggle pause", gate: 0 }] }, "is paused"],
  ["is broken", { steps: [passing, { kind: "break", gate: 0, how: "syntax" }] }, "is broken"],
  ["is capped", { cap: 1, steps: [passing, { kind: "push", isBad: false }, passing] }, "did not end on this head"],
  ["is cut short", { gates: ["pushes"], steps: [passing, crash] }, "did not end on this head"],
  [
    "is cancelled",
    { gates: ["pushes"], steps: [passing, crash, refusal, resume(true), refusal] },
    "did not end on this head",
  ],
  ["passed while a label was off", { steps: [veto, crash, veto, resume(false), veto] }, "would fail"],
  ["cannot post", { steps: [{ kind: "toggle refusal of checks" }, passing] }, "has no passing check"],
].map(([name, given, violation]) => [name, { gates: ["policy"], cap: 0, ...given }, violation]);

/** What the simulator and the history itself know against a merge. It asks nothing of the store. */
const objectionsTo = ({ sim, pr, paused, broken }, name) => {
  const lastMark = sim.sent({ path: new RegExp(`(began|ended)=${name}`) }).at(-1);
  const isVetoed = GATES[name].readsLabels && pr.labels.includes("veto");
  return Object.entries({
    "would fail": pr.sha.startsWith("bad") || isVetoed,
    "is paused": paused.has(name),
    "is broken": broken[name],
    "did not end on this head": !lastMark?.path.endsWith(pr.sha),
    "has no passing check": checkOn(pr, `jouet / ${name}`)?.state !== "success",
  }).flatMap(([objection, holds]) => (holds ? `${name} ${objection}` : []));
};

const play = async (given) => {
  const service = await steppedService(pool);
  const { sim, repo } = service;
  const [paused, broken, violations, verdicts] = [new Set(), {}, [], []];
  define(repo, given, broken);
  const pr = repo.openPr();
  pr.check("test");
  let pushes = 0;
  let acceptChecks: (() => void) | undefined;
  const applying = given.gates.filter((name) => GATES[name].applies());
  sim.before({ path: "/merge" }, () =>
    violations.push(...applying.flatMap((name) => objectionsTo({ sim, pr, paused, broken }, name))),
  );

  const steps = {
    push({ isBad }) {
      pr.push({ sha: (isBad ? "bad" : "600d") + String(++pushes).padStart(isBad ? 37 : 36, "0") });
      pr.check("test");
    },
    run: (_, name) => GATES[name].applies() && service.run(name, pr),
    crash: (_, name) => GATES[name].applies() && service.run(name, pr, { diesAt: { path: `began=${name}` } }),
    async "toggle pause"(_, name) {
      if (broken[name]) return;
      if (paused.delete(name)) return service.resume(name);
      paused.add(name);
      return service.pause(name);
    },
    break({ how }, name) {
      broken[name] = how;
      define(repo, given, broken);
      service.rereadDefinitions();
    },
    "toggle veto": () => (pr.labels.includes("veto") ? pr.unlabel("veto") : pr.label("veto")),
    "toggle refusal of checks"() {
      const refusal = { when: ({ write, path }) => write && path.includes("/check-runs"), respond: { status: 422 } };
      acceptChecks = acceptChecks ? void acceptChecks() : sim.fault({ ...refusal, times: Infinity });
    },
    restart: () => service.restart(),
    "resume runs": ({ cancels }) => service.resumeRuns({ cancels }),
    async land() {
      const { json, reason } = await service.run("lander", pr);
      verdicts.push(json?.next?.action ?? json?.result ?? reason);
      return json?.next;
    },
  };

  /** Takes every real obstacle away, and then does only what each verdict says. */
  const mend = async () => {
    acceptChecks?.();
    for (const name of Object.keys(broken)) delete broken[name];
    define(repo, given, broken);
    service.rereadDefinitions();
    if (pr.labels.includes("veto")) pr.unlabel("veto");
    if (pr.sha.startsWith("bad")) steps.push({ isBad: false });
    for (const name of applying)
      if (checkOn(pr, `jouet / ${name}`)?.state === "failure") await service.run(name, pr, { byHand: true });
    for (let tries = 0; tries < 6 && pr.state === "open"; tries++) {
      const next = await steps.land();
      const [, verb, name] = next?.command?.match(/^jouet automation (resume|run) acme\/widgets\/(\w+)/) ?? [];
      if (verb === "resume") await steps["toggle pause"]({}, name);
      if (verb === "run") await service.run(name, pr, { byHand: true });
    }
    if (pr.state === "open") violations.push(`never landed: ${verdicts}`);
  };

  try {
    for (const one of [...given.steps, { kind: "land" }])
      if (pr.state === "open") await steps[one.kind](one, given.gates[one.gate % given.gates.length]);
    if (pr.state === "open") await mend();
  } finally {
    await service.close();
  }
  return { violations, verdicts };
};

test(
  "whatever becomes of its gates, a PR merges only at a head that each has passed, and in the end",
  async () => {
    const counts = {};
    const examples = VANISHINGS.map(([, given]) => [given]);
    await fc.assert(
      fc.asyncProperty(history, async (given) => {
        const { violations, verdicts } = await play(given);
        expect(violations).toEqual([]);
        for (const verdict of verdicts) counts[verdict] = (counts[verdict] ?? 0) + 1;
      }),
      { ...OPTIONS, numRuns: HISTORIES + examples.length, examples },
    );
    console.log(`${HISTORIES} histories with gates; landings: ${JSON.stringify(counts)}`);
    for (const cause of ["failed", "paused", "broken", "capped", "interrupted", "unposted"])
      expect(counts[`gate_${cause}`], cause).toBeGreaterThan(0);
  },
  TIMEOUT_MS,
);

const askOnlyGitHub = () => {
  for (const method of ["awaitVerdict", "awaitBriefly", "lastVerdict"])
    vi.spyOn(GateKeeper.prototype, method).mockResolvedValue(undefined);
};

test("the drawn histories catch a service that asks only GitHub", { timeout: TIMEOUT_MS }, async () => {
  askOnlyGitHub();
  const mergesNoFailure = async (given) => !(await play(given)).violations.some((v) => v.endsWith("would fail"));
  const outcome = await fc.check(fc.asyncProperty(history, mergesNoFailure), { ...OPTIONS, endOnFailure: true });
  expect(outcome.errorInstance?.message).toBe("Property failed by returning false");
});

test.each(VANISHINGS)("the oracle catches that service when a gate %s", async (_, given, violation) => {
  askOnlyGitHub();
  expect((await play(given)).violations).toContain(`${given.gates[0]} ${violation}`);
});
