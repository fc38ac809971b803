import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, write } from "../support/cli.ts";
import { onTestFinished } from "../support/concurrent.ts";
import { markOf, pendingPr, READ, say, WAIT, worksite } from "../support/load.ts";
import { eventually } from "../support/service.ts";

const SPIN = "while true do local _ = string.rep('x', 1e5) end";
const HUGE_CALL = "table.move({}, 1, 2 ^ 31 - 2, 2)";
const ADMIN = "an-admin-token-0123456789";

const gauge = async (service, name) =>
  Number((await service.call("/metrics", { token: ADMIN })).text.match(new RegExp(`^jouet_${name} (.+)`, "m"))[1]);

const endedIn = ({ output }, repo) =>
  output.stdout.split("\n").filter((line) => line.includes("run ended") && line.includes(`"${repo.fullName}"`)).length;

test.each([
  ["spin", SPIN],
  ["are stuck in a library call", HUGE_CALL],
])("while one repository's routines %s, webhooks are answered and another's runs go on", async (_name, stuck) => {
  const site = await worksite(`${READ}\nif mark == "stuck" then ${stuck} end\n${READ}`);
  const quiet = site.sim.repo("acme/quiet");
  const service = await site.serve();
  for (let n = 0; n < 60; n++) expect(await site.edit(site.repo.openPr(), "stuck")).toBe(202);
  await eventually(() => expect(site.sim.sent({ path: "mark=stuck" })).not.toEqual([]));

  for (let n = 0; n < 5; n++) expect(await site.edit(quiet.openPr())).toBe(202);
  await eventually(() => expect(endedIn(service, quiet)).toBe(5));
  expect(endedIn(service, site.repo)).toBe(0);
  expect(service.output.stdout.match(/"status":"ok"/g)).toHaveLength(5);
});

test.each([
  ["spins", SPIN],
  ["is stuck in a library call", HUGE_CALL],
  ["catches every error", `while true do pcall(function() ${WAIT} end) end`],
])("a run that %s ends at its timeout", async (_name, body) => {
  const site = await worksite(body, { keys: 'timeout = "1s"' });
  const service = await site.serve();
  await site.edit(pendingPr(site.repo).pr);
  expect(await site.ended(1)).toMatchObject([{ status: "failed", reason: "the run passed its timeout of 1s" }]);
  expect((await service.stop()).code).toBe(0);
});

/** Luau for a wait that is never parked, and so keeps its VM, until `release`. */
const waitInPlace = () => {
  const child = spawn(process.execPath, ["-e", "setTimeout(() => {}, 300_000)"]);
  onTestFinished(() => void child.kill());
  return { hold: `wait.pid({ ${child.pid}, interval = "1s" })`, release: () => child.kill() };
};

test("greedy routines stay under the cap on memory together, and leave room for another repository", async () => {
  const { hold, release } = waitInPlace();
  const hoard = `local kept = {} for i = 1, 20 do kept[i] = string.rep("x", 2 ^ 20 + i) end ${hold} assert(#kept == 20)`;
  const site = await worksite(`if mark == "greedy" then ${hoard} end`, {
    env: { JOUET_VM_MEMORY_MIB: "128", JOUET_ADMIN_TOKEN: ADMIN },
  });
  const quiet = site.sim.repo("acme/quiet");
  const service = await site.serve();
  await Promise.all(Array.from({ length: 8 }, () => site.edit(site.repo.openPr(), "greedy")));
  await eventually(async () => {
    expect(await gauge(service, "runs_waiting")).toBeGreaterThan(0);
    expect(await gauge(service, "runs_working")).toBe(0);
  });
  expect(await gauge(service, "vm_memory_bytes")).toBeGreaterThan(20 * 2 ** 20);
  expect(await gauge(service, "vm_memory_bytes")).toBeLessThanOrEqual(128 * 2 ** 20);

  await site.edit(quiet.openPr(), "small");
  await eventually(async () =>
    expect((await site.history()).at(-1)).toMatchObject({ status: "ok", output: "small\n" }),
  );

  release();
  for (const { status, reason } of await site.ended(9))
    if (status !== "ok") expect(reason).toContain("128 MiB together");
  expect(await gauge(service, "vm_memory_bytes")).toBe(0);
});

test("when a worker thread dies, its runs go again or are resumed, and its memory is free", async () => {
  const killer = write(
    join(scratch(), "killer.cjs"),
    `process.on("worker", (worker) => process.once("SIGUSR2", () => worker.terminate()));`,
  );
  const { hold, release } = waitInPlace();
  const site = await worksite(`if mark == "writer" then ${say("begun")} end\n${hold}`, {
    env: { NODE_OPTIONS: `--require ${killer}`, JOUET_ADMIN_TOKEN: ADMIN },
  });
  const service = await site.serve();
  await site.edit(site.repo.openPr(), "reader");
  await site.edit(site.repo.openPr(), "writer");
  await eventually(async () => expect(await gauge(service, "runs_waiting")).toBe(2));
  service.child.kill("SIGUSR2");
  await eventually(() => expect(endedIn(service, site.repo)).toBe(2));

  release();
  expect((await site.ended(2)).map((run) => [markOf(run), run.status])).toEqual([
    ["reader", "ok"],
    ["writer", "ok"],
  ]);
  expect(site.said()).toEqual(["writer begun"]);
  expect(await gauge(service, "vm_memory_bytes")).toBe(0);
});

test("a running service keeps its history under the size that was set", async () => {
  const site = await worksite(`print(string.rep("x", 100000))`, {
    env: { JOUET_HISTORY_MIB: "1", JOUET_SWEEP_EVERY: "1s" },
  });
  const service = await site.serve();
  const pr = site.repo.openPr();
  for (let n = 0; n < 8; n++) await site.edit(pr, `m${n}`);
  await eventually(() => expect(endedIn(service, site.repo)).toBe(8));
  await eventually(async () =>
    expect((await site.history()).map(({ output }) => output.slice(-3, -1))).toEqual(["m3", "m4", "m5", "m6", "m7"]),
  );
});
