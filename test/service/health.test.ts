import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StoreHealth } from "../../engine/store/health.ts";
import { openStore, withStore } from "../../engine/store/open.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { scratch, write } from "../support/cli.ts";
import { inProcessOperator } from "../support/in-process.ts";
import { worksite } from "../support/load.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";
import { needs } from "../support/tools.ts";

const postgres = postgresOfFile();

/** Waits for this cause, or for health. */
const reports = (service, code, wait = eventually) =>
  wait(async () => {
    const { status, json } = await service.call("/healthz");
    const unwell = {
      status: 503,
      json: { ok: false, error: { code, message: expect.stringMatching(/^[a-z ';-]+$/) } },
    };
    expect({ status, json }).toEqual(code ? unwell : { status: 200, json: { ok: true } });
  });

needs("prlimit")("a store that has room only for small writes is unwell, until there is room again", async () => {
  const site = await worksite("");
  const service = await site.serve();
  const limit = (bytes) => execFileSync("prlimit", ["--pid", String(service.child.pid), `--fsize=${bytes}:`]);
  await reports(service, undefined);

  await withStore(site.env, (sql) => sql.read("PRAGMA wal_checkpoint(TRUNCATE)"));
  limit(250_000);
  expect(await site.edit(site.repo.openPr(), "large", { padding: "x".repeat(300_000) })).toBe(503);
  await reports(service, "store_full");
  await eventually(() => expect(service.output.stdout).toContain('"why":"cannot use the store: disk I/O error"'));

  limit("unlimited");
  await reports(service, undefined);
});

/** Overwrites the first page of an index, and gives a function that mends it. */
const damage = async (store, index) => {
  await store.read("PRAGMA wal_checkpoint(TRUNCATE)");
  const [{ rootpage }] = await store.read("SELECT rootpage FROM sqlite_master WHERE name = ?", index);
  // In another process, since closing the file here would drop this one's locks on it.
  const dd = (...words) => execFileSync("dd", ["bs=8192", "count=1", "conv=notrunc", ...words], { stdio: "ignore" });
  const saved = join(scratch(), "page");
  dd(`if=${store.file}`, `of=${saved}`, `skip=${rootpage - 1}`);
  const put = (page) => dd(`if=${page}`, `of=${store.file}`, `seek=${rootpage - 1}`);
  put(write(join(scratch(), "noise"), "x".repeat(8192)));
  return () => put(saved);
};

needs("dd")("a damaged page that nothing has read yet is found, and so is its repair", async () => {
  const me = await inProcessOperator();
  const service = await me.serve();
  const inMinutes = (check) => eventually(() => check().finally(() => me.clock.skip(60_000)));
  await reports(service, undefined);
  const mend = await damage(service.store, "runs_by_time");
  await reports(service, "store_corrupt", inMinutes);
  mend();
  await reports(service, undefined, inMinutes);
});

needs("dd")("the built service finds a damaged page too", async () => {
  const site = await worksite("");
  const store = await openStore(site.env);
  await damage(store, "runs_by_time");
  await store.close();
  await reports(await site.serve(), "store_corrupt");
});

const monitored = async () => {
  const clock = simulatedClock(Date.now());
  const sql = await openStore({ HOME: scratch() }, clock);
  const pass = (ms) => clock.sleep(ms, new AbortController().signal);
  return { sql, pass, health: new StoreHealth(sql, () => {}) };
};

needs("dd")("damage that a statement meets shows at the next probe", async () => {
  const { sql, pass, health } = await monitored();
  await damage(sql, "runs_by_time");
  await sql.read("PRAGMA shrink_memory");
  await expect(sql.read("SELECT status FROM runs WHERE queued_at > 0")).rejects.toThrow("malformed");
  expect(await health.check()).toBe("store_corrupt");
  await pass(2000);
  expect(await health.check()).toBe("store_corrupt");
  await sql.close();
});

test("a thousand probes make one write a second", async () => {
  const { sql, pass, health } = await monitored();
  const changes = async () => (await sql.read("SELECT total_changes() AS count"))[0].count;
  const before = await changes();
  for (let round = 0; round < 20; round++) {
    expect(new Set(await Promise.all(Array.from({ length: 50 }, () => health.check())))).toEqual(new Set([undefined]));
    await pass(100);
  }
  expect((await changes()) - before).toBe(2);
  await sql.close();
});

withPostgres("a Postgres that is read-only or down is named, and the service recovers by itself", async () => {
  const server = await postgres();
  const url = await server.database();
  const me = await inProcessOperator({ env: { JOUET_DATABASE_URL: url } });
  const service = await me.serve();
  const setReadOnly = async (value) => {
    await server.ask(url, `ALTER SYSTEM SET default_transaction_read_only = ${value}`);
    await server.ask(url, "SELECT pg_reload_conf()");
  };
  await reports(service, undefined);

  await setReadOnly("on");
  await reports(service, "store_read_only", me.clock.hurry);
  await setReadOnly("off");
  await reports(service, undefined, me.clock.hurry);

  await server.stop();
  await reports(service, "store_unavailable", me.clock.hurry).finally(server.start);
  await reports(service, undefined, me.clock.hurry);
});
