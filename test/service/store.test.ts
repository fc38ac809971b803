import { describe, expect, onTestFinished, test, vi } from "vitest";
import { controls } from "../../engine/store/controls.ts";
import { DAY_MS, Entries } from "../../engine/store/entries.ts";
import { findRun, openRunCounts, recentRuns, viewOf } from "../../engine/store/history.ts";
import { accept, inboxSize, postpone, settle, take } from "../../engine/store/inbox.ts";
import {
  claim,
  claimById,
  finish,
  giveBack,
  holdsLease,
  reclaim,
  renew,
  saveProgress,
} from "../../engine/store/leases.ts";
import { tryLock, unlock } from "../../engine/store/locks.ts";
import { SCHEMA_VERSION } from "../../engine/store/migrations.ts";
import { openStore } from "../../engine/store/open.ts";
import { prune } from "../../engine/store/prune.ts";
import { enqueueAll } from "../../engine/store/queue.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { scratch } from "../support/cli.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";

const postgres = postgresOfFile();

const STORES = [
  ["SQLite", test, async () => ({ HOME: scratch() })],
  ["Postgres", withPostgres, async () => ({ JOUET_DATABASE_URL: await (await postgres()).database() })],
];

const LAND = { key: "land", name: "land" };
const ROOMY = { total: 100, left: new Map(), each: 100 };
const OVER = -1000;

const fire = (more = {}) => ({ automation: LAND, trigger: "github", repo: "acme/widgets", pr: 1, ...more });
const delivery = (guid, body = guid) => ({ guid, event: "push", body: Buffer.from(body) });

/** Moves this machine's clock. */
const setClock = (ms) => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
};

const opened = async (env) => {
  const sql = await openStore(env);
  onTestFinished(() => sql.close());
  return {
    env,
    sql,
    queue: (...fires) => sql.write((query) => enqueueAll(query, fires)),
    start: (owner = "a", { room = ROOMY, leaseMs } = {}) => sql.write((query) => claim(query, owner, room, leaseMs)),
    end: (run, ending = { status: "ok" }) => sql.write((query) => finish(query, run, ending)),
    view: async (id) => viewOf(sql.read, await findRun(sql.read, id)),
    journal: (run) => {
      const piece = { position: 0, json: '[{"kind":"write","at":0,"summary":"PUT /merge"}]', hasWrite: true };
      return sql.write((query) => saveProgress(query, run, { piece, checkpoint: "{}", hasAdvanced: false }, OVER));
    },
  };
};

describe.each(STORES)("%s", (_name, it, place) => {
  const store = async () => opened(await place());

  it("a delivery is kept once, whether it comes again under its own ID or another", async () => {
    const { sql } = await store();
    const body = Buffer.from([0, 255, 10, 200]);
    const results = await Promise.all([
      accept(sql, delivery("a", body), "sha256=1"),
      accept(sql, delivery("a", body), "sha256=1"),
      accept(sql, delivery("b", body), "sha256=1"),
      accept(sql, delivery("a", "other"), "sha256=2"),
      accept(sql, delivery("c"), "sha256=3"),
    ]);
    expect(results).toEqual([true, false, false, false, true]);
    expect(await take(sql, 10)).toMatchObject([delivery("a", body), delivery("c")]);
  });

  it("a delivery that was taken and left is offered again, and settles only once", async () => {
    const { sql } = await store();
    await accept(sql, delivery("a"), "sha256=1");
    const [left] = await take(sql, 10, OVER);
    const [again] = await take(sql, 10);
    expect(await take(sql, 10)).toEqual([]);
    await postpone(sql, { ...again, tries: 1 }, 0);
    expect(await take(sql, 10)).toMatchObject([{ guid: "a", tries: 1 }]);
    expect(await Promise.all([again, left].map((one) => sql.write((query) => settle(query, one))))).toEqual([
      true,
      false,
    ]);
    expect(await inboxSize(sql)).toBe(0);
  });

  it("one PR's runs go one at a time and in order, beside another PR's", async () => {
    const { sql, queue, start, end } = await store();
    const ids = await queue(fire(), fire({ repo: "ACME/Widgets" }), fire({ pr: 2 }));
    const started = await start();
    expect(started.map(({ id }) => id)).toEqual([ids[0], ids[2]]);
    expect(await start("b")).toEqual([]);
    expect(await sql.write((query) => claimById(query, "b", ids[1]))).toBeUndefined();
    expect(await openRunCounts(sql)).toContainEqual({ status: "running", count: 2 });
    await end(started[0]);
    expect(await start("b")).toMatchObject([{ id: ids[1], run_number: 3 }]);
  });

  it("changes that come during a run collapse into one more, and a key fires once", async () => {
    const { queue, start, view } = await store();
    const [first] = await queue(fire({ collapses: true }));
    await start();
    const later = await queue(...Array(5).fill(fire({ collapses: true })));
    expect(new Set([first, ...later]).size).toBe(2);
    expect((await view(later[0])).fires).toBe(5);
    const [once, twice] = await queue(fire({ once: "comment 7" }), fire({ once: "comment 7" }));
    expect(twice).toBe(once);
  });

  it("a busy repository's backlog is stepped over", async () => {
    const { queue, start } = await store();
    await queue(...Array.from({ length: 200 }, (_, at) => fire({ pr: at + 1 })), fire({ repo: "acme/quiet" }));
    const started = await start("a", { room: { total: 4, left: new Map(), each: 2 } });
    expect(started.map(({ repo }) => repo)).toEqual(["acme/widgets", "acme/widgets", "acme/quiet"]);
  });

  it("a paused automation's fire is skipped with its reason", async () => {
    const { sql, queue, start, view } = await store();
    await controls.update(sql, "land", () => ({ isPaused: true }));
    const [id] = await queue(fire());
    expect(await start()).toEqual([]);
    expect(await view(id)).toMatchObject({ status: "skipped", reason: "it is paused" });
  });

  it("when leases run out, a run with no log starts again and one with a log is resumed", async () => {
    const { sql, queue, start, end, view, journal } = await store();
    await queue(fire(), fire({ pr: 2 }), fire({ pr: 3 }));
    const [reading, writing, renewed] = await start("a", { leaseMs: OVER });
    await journal(writing);
    expect(await renew(sql, [renewed])).toEqual([]);
    await reclaim(sql);
    expect(await view(writing.id)).toMatchObject({ status: "running", writes: [{ entry: "PUT /merge" }] });
    expect(await start("b")).toMatchObject([
      { id: reading.id, attempts: 2, run_number: reading.run_number, has_log: 0 },
      { id: writing.id, attempts: 2, started_at: writing.started_at, has_log: 1 },
    ]);
    expect(await renew(sql, [reading, writing, renewed])).toEqual([reading, writing]);
    expect(await end(reading)).toBe(false);
    expect((await view(reading.id)).status).toBe("running");
  });

  it("a run that takes its service down every time is given up, and its PR's next run starts", async () => {
    const { sql, queue, start, view } = await store();
    const [poison, next] = await queue(fire(), fire());
    for (let attempt = 0; attempt < 12; attempt++) {
      expect(await start("a", { leaseMs: OVER })).toMatchObject([{ id: poison }]);
      await reclaim(sql);
    }
    expect(await view(poison)).toMatchObject({ status: "failed", reason: expect.stringContaining("12 attempts") });
    expect(await start()).toMatchObject([{ id: next }]);
  });

  it("a branch's lock ends with its run's lease, and an earlier attempt can neither take nor free it", async () => {
    const { sql, queue, start } = await store();
    await queue(fire(), fire({ pr: 2 }));
    const [first, second] = await start();
    expect([await tryLock(sql, "main", first), await tryLock(sql, "main", second)]).toEqual([true, false]);
    await sql.write((query) => giveBack(query, first.seq, { why: "it died" }));
    expect(await tryLock(sql, "main", second)).toBe(true);
    await unlock(sql, "main", second);

    const [retried] = await start();
    expect([await tryLock(sql, "main", retried), await tryLock(sql, "main", first)]).toEqual([true, false]);
    await unlock(sql, "main", first);
    expect(await tryLock(sql, "main", second)).toBe(false);
  });

  it("a write that fails leaves nothing, and spares those that shared its commit", async () => {
    const { sql } = await store();
    const notes = new Entries("note", is.anything);
    const results = await Promise.allSettled([
      sql.write((query) => notes.set(query, "before", 1)),
      sql.write((query) => notes.set(query, "half", 2).then(() => query("SELECT nothing FROM nowhere"))),
      sql.write((query) => notes.set(query, "after", 3)),
    ]);
    expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect(Object.fromEntries(await notes.all(sql.read))).toEqual({ before: 1, after: 3 });
  });

  it("any text comes back as it went in", async () => {
    const { sql, queue, start, end, view } = await store();
    const text = "a\0b ? $1 '; -- é 🙂 \\";
    const [id] = await queue(fire({ event: { kind: "api", name: "api", text }, delayMs: -0.5 }));
    const [run] = await start();
    expect(run.event).toEqual({ kind: "api", name: "api", text });
    await end(run, { status: "failed", reason: text, parts: { result: JSON.stringify({ output: text }) } });
    expect(await view(id)).toMatchObject({ output: text, reason: text.replace("\0", "") });

    const notes = new Entries("note", is.anything);
    for (const key of ["a/b", "a/B", "a/é", "ab", "a"]) await notes.update(sql, key, () => key);
    expect([...(await notes.all(sql.read, "a/")).keys()]).toEqual(["a/B", "a/b", "a/é"]);
  });

  it("old history is pruned with its parts, and a run that has not ended is kept", async () => {
    const { sql, queue, start, end, journal } = await store();
    const [, open] = await queue(fire(), fire({ pr: 2 }), ...Array(450).fill(fire({ skip: "paused" })));
    const [run] = await start();
    await journal(run);
    await end(run, { status: "ok", parts: { result: "{}" } });
    await accept(sql, delivery("a"), "sha256=1");
    setClock(31 * DAY_MS);
    const [recent] = await queue(fire({ skip: "paused" }));
    await prune(sql, { ms: 30 * DAY_MS, bytes: 2 ** 30 });

    expect((await recentRuns(sql.read, undefined, 1000)).map(({ id }) => id)).toEqual([recent, open]);
    expect(await sql.read("SELECT seq FROM run_parts WHERE seq = ? UNION SELECT seq FROM run_log", run.seq)).toEqual(
      [],
    );
    expect(await sql.read("SELECT key FROM entries WHERE expires_at IS NOT NULL")).toEqual([]);
    expect(await inboxSize(sql)).toBe(1);
  });

  it("history that is too large loses its oldest runs", async () => {
    const { sql, queue, start, end } = await store();
    const ids = await queue(...Array.from({ length: 10 }, (_, at) => fire({ pr: at + 1 })));
    const result = JSON.stringify({ output: "x".repeat(100_000) });
    for (const run of await start()) await end(run, { status: "ok", parts: { result } });
    await prune(sql, { ms: DAY_MS, bytes: 350_000 });
    expect((await recentRuns(sql.read, "land", 100)).map(({ id }) => id)).toEqual(ids.slice(-3).reverse());
  });

  it("a busy repository pushes only its own runs out of the history", async () => {
    const { sql, queue } = await store();
    const skipped = (repo, count) => queue(...Array(count).fill(fire({ repo, skip: "paused" })));
    const [quiet, busy] = [await skipped("acme/quiet", 250), await skipped("acme/busy", 600)];
    await prune(sql, { ms: DAY_MS, bytes: 600 * 550 });
    const kept = (await recentRuns(sql.read, undefined, 1000)).map(({ id }) => id);
    expect(kept.reverse()).toEqual([...quiet, ...busy.slice(-300)]);
  });

  it("a store from a newer version is refused", async () => {
    const { sql, env } = await store();
    await sql.write((query) => query("INSERT INTO schema_versions VALUES (?)", SCHEMA_VERSION + 1));
    await expect(openStore(env)).rejects.toMatchObject({
      message: expect.stringContaining(`schema version ${SCHEMA_VERSION + 1}`),
      hint: "upgrade jouet",
    });
  });

  it("a command can tell whether a service is running", async () => {
    const { sql, env } = await store();
    expect(await sql.hasService()).toBe(false);
    const service = await openStore(env);
    await service.serve(() => {});
    expect(await sql.hasService()).toBe(true);
    await service.close();
    await eventually(async () => expect(await sql.hasService()).toBe(false));
  });
});

describe("several services on Postgres", () => {
  const several = async (count) => {
    const env = { JOUET_DATABASE_URL: await (await postgres()).database() };
    return Promise.all(Array.from({ length: count }, () => opened(env)));
  };

  withPostgres("those that start together make one schema, and never claim the same run", async () => {
    const all = await several(3);
    const ids = await all[0].queue(...Array.from({ length: 30 }, (_, at) => fire({ pr: at + 1 })));
    const room = { ...ROOMY, total: 12 };
    const claimed = [];
    // A claim gives way to another service's claim for the same automation.
    while (claimed.length < ids.length)
      claimed.push(...(await Promise.all(all.map(({ start }, at) => start(`s${at}`, { room })))).flat());
    expect(claimed.map(({ id }) => id).sort()).toEqual(ids.sort());
  });

  withPostgres("a machine whose clock jumps neither takes a lease early nor loses its own", async () => {
    const [a, b] = await several(2);
    setClock(-DAY_MS);
    await a.queue(fire());
    await accept(a.sql, delivery("a"), "sha256=1");
    const [run] = await a.start();
    expect(await take(a.sql, 10)).toHaveLength(1);
    vi.setSystemTime(Date.now() + 2 * DAY_MS);
    await reclaim(b.sql);
    expect(await holdsLease(a.sql.read, run)).toBe(true);
    expect(await take(b.sql, 10)).toEqual([]);
  });

  withPostgres("a machine whose clock is far off may not serve", async () => {
    const [{ sql }] = await several(1);
    setClock(300_000);
    await expect(sql.serve(() => {})).rejects.toThrow(/clock is \d+ s ahead of the database's/);
  });

  withPostgres("one that hangs inside a transaction loses its locks after a moment", async () => {
    const [frozen, other] = await several(2);
    let queued = [];
    const hung = frozen.sql.write(async (query) => {
      await enqueueAll(query, [fire()]);
      // Only a statement that gives rows is waited for, and until then the lock may not have been taken.
      await query.locking()("SELECT 1");
      queued = await other.queue(fire());
    });
    await expect(hung).rejects.toThrow("cannot use the store");
    expect((await recentRuns(frozen.sql.read, undefined, 10)).map(({ id }) => id)).toEqual(queued);
  });

  withPostgres("they hear each other, and again after the database crashes and comes back", async () => {
    const [a, b] = await several(2);
    const heard = new Set();
    await b.sql.serve((message) => heard.add(message));
    const isHeard = (message) =>
      eventually(() => {
        a.sql.broadcast(message);
        expect(heard).toContain(message);
      });
    await isHeard("before");
    const [id] = await a.queue(fire());

    const server = await postgres();
    await server.stop();
    await expect(a.queue(fire())).rejects.toThrow("cannot use the store");
    await new Promise((resolve) => setTimeout(resolve, 1500));
    await server.start();
    await isHeard("after");
    expect(await a.sql.hasService()).toBe(true);
    expect(await b.start()).toMatchObject([{ id }]);
  });
});
