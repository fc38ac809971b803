import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { Entries } from "../../engine/store/entries.ts";
import { announceResult, heldLandings, prPrefix } from "../../engine/store/gate-results.ts";
import { accept, inboxSize, settle, take } from "../../engine/store/inbox.ts";
import { claim, finish, reclaim, renew } from "../../engine/store/leases.ts";
import { openStore } from "../../engine/store/open.ts";
import { prune } from "../../engine/store/prune.ts";
import { enqueueAll, isLaneBusy, laneOf } from "../../engine/store/queue.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";

// Several services' connections to one Postgres, writing at the same time.

const postgres = postgresOfFile();
const counts = new Entries("count", is.number);
const lists = new Entries("list", is.array(is.number));
const REPO = { id: 1, name: "acme/widgets" };

const upTo = (length) => Array.from({ length }, (_, at) => at);
const fire = (key, pr, more = {}) => ({
  automation: { key, name: key },
  trigger: "github",
  repo: REPO.name,
  pr,
  ...more,
});
const delivery = (guid) => ({ guid, event: "push", body: Buffer.from(guid) });
const room = (total) => ({ total, left: new Map(), each: total });
const increment = async (query, key) => counts.set(query, key, ((await counts.get(query, key)) ?? 0) + 1);

const services = async (count) => {
  const env = { JOUET_DATABASE_URL: await (await postgres()).database() };
  const all = await Promise.all(upTo(count).map(() => openStore(env)));
  onTestFinished(() => Promise.all(all.map((sql) => sql.close())));
  return all;
};

/** Does `work` and stays in its transaction, which the database is not allowed to time out. Gives the way to commit it. */
const stall = (sql, work) =>
  new Promise((resolve, reject) => {
    let isOver = false;
    const commit = () => {
      isOver = true;
      return committed;
    };
    const committed = sql.write(async (query) => {
      await work(query);
      for (; !isOver; await sleep(20))
        await query
          .locking()("SELECT 1")
          .then(() => resolve(commit));
    });
    committed.catch(reject);
    onTestFinished(() => commit().catch(() => {}));
  });

/** Claims and ends runs until `isDone` and none is left. */
const work = async (sql, owner, isDone, during = async (_run) => {}) => {
  const open = "SELECT 1 FROM runs WHERE status IN ('queued', 'running') LIMIT 1";
  while (!isDone() || (await sql.read(open)).length > 0) {
    const runs = await sql.write((query) => claim(query, owner, room(4)));
    await Promise.all(runs.map((run) => during(run)));
    const ends = await Promise.all(runs.map((run) => sql.write((query) => finish(query, run, { status: "ok" }))));
    expect(ends).not.toContain(false);
    if (runs.length === 0) await sleep(10);
  }
};

withPostgres("a service that stalls in a transaction holds up only the writes that need its locks", async () => {
  const [stalled, other] = await services(2);
  await other.write((query) => enqueueAll(query, [fire("land", 1), fire("land", 2)]));
  await accept(other, delivery("first"), "sha256=1");
  const [first] = await take(other, 1, -1000);
  const commit = await stall(stalled, async (query) => {
    await settle(query, first);
    await claim(query, "stalled", room(1));
    await enqueueAll(query, [fire("land", 3)]);
    await increment(query, "contended");
  });

  const related = [
    counts.update(other, "contended", (count) => count + 1),
    other.write((query) => enqueueAll(query, [fire("land", 3)])),
  ];
  let hasRelatedEnded = false;
  void Promise.race(related).finally(() => (hasRelatedEnded = true));
  expect(await accept(other, delivery("second"), "sha256=2")).toBe(true);
  const taken = await take(other, 10);
  expect(taken).toMatchObject([{ guid: "second" }]);
  await other.write((query) => settle(query, taken[0]).then(() => enqueueAll(query, [fire("lint", 1)])));
  // The stalled service has one run of `land` in hand, and that automation's count of runs.
  const runs = await other.write((query) => claim(query, "other", room(10)));
  expect(runs).toMatchObject([{ automation: "lint" }]);
  expect(await renew(other, runs)).toEqual([]);
  expect(await other.write((query) => finish(query, runs[0], { status: "ok" }))).toBe(true);
  await reclaim(other);
  await prune(other, { ms: 0, bytes: 0 });
  await other.write((query) => increment(query, "free"));
  expect(hasRelatedEnded).toBe(false);

  await commit();
  expect((await Promise.all(related))[0]).toBe(2);
  expect(await other.write((query) => claim(query, "other", room(10)))).toMatchObject([{ pr: 2 }, { pr: 3 }]);
});

withPostgres("a service's writes to one value keep their order when the first has to wait", async () => {
  const [stalled, other] = await services(2);
  const append = (number) => lists.update(other, "", (list = []) => [...list, number]);
  const commit = await stall(stalled, (query) => lists.get(query, ""));
  const writes = [append(0), append(1)];
  await other.write((query) => increment(query, "free"));
  await commit();
  writes.push(append(2));
  await other.settled();
  expect(await lists.get(other.read, "")).toEqual([0, 1, 2]);
});

withPostgres("two writes that deadlock both commit, once each", async () => {
  const all = await services(2);
  const holding = new Set();
  const cross = (sql, first, second) =>
    sql.write(async (query) => {
      await increment(query, first);
      holding.add(first);
      while (holding.size < 2) await sleep(5);
      await increment(query, second);
    });
  await Promise.all([cross(all[0], "a", "b"), cross(all[1], "b", "a")]);
  expect(Object.fromEntries(await counts.all(all[0].read))).toEqual({ a: 2, b: 2 });
});

withPostgres("no change is lost, whether it names a key, lists a kind or is plain SQL that names no lock", async () => {
  const all = await services(3);
  await all[0].write((query) => counts.set(query, "n", 0));
  const ways = [
    (query) => increment(query, "n"),
    async (query) => counts.set(query, "n", (await counts.all(query)).get("n") + 1),
    async (query) => {
      const [{ value }] = await query("SELECT value FROM entries WHERE key = 'count:n'");
      await query("UPDATE entries SET value = ? WHERE key = 'count:n'", String(Number(value) + 1));
    },
  ];
  await Promise.all(
    all.map(async (sql, service) => {
      for (const at of upTo(30)) await sql.write(ways[(at + service) % ways.length]);
    }),
  );
  expect(await counts.get(all[0].read, "n")).toBe(90);
});

withPostgres("a write may touch more keys than Postgres has room for locks, and still excludes others", async () => {
  const [a, b] = await services(2);
  const commit = await stall(a, (query) => counts.setMany(query, new Map(upTo(30_000).map((at) => [`${at}`, 1]))));
  const last = counts.update(b, "29999", (count = 0) => count + 1);
  await b.write((query) => lists.set(query, "", []));
  await commit();
  expect(await last).toBe(2);
});

withPostgres("a statement that fails after it was sent fails its own write and no other", async () => {
  const [sql] = await services(1);
  const faulty = (query) => increment(query, "faulty").then(() => query("INSERT INTO schema_versions VALUES (1)"));
  const writes = [(query) => increment(query, "a"), faulty, (query) => increment(query, "b")].map(sql.write);
  expect(await Promise.allSettled(writes)).toMatchObject([
    { status: "fulfilled" },
    { reason: { message: expect.stringContaining("duplicate key") } },
    { status: "fulfilled" },
  ]);
  expect(Object.fromEntries(await counts.all(sql.read))).toEqual({ a: 1, b: 1 });
});

withPostgres("each delivery that comes to three services at once is stored, taken and settled once", async () => {
  const all = await services(3);
  const guids = upTo(120).map(String);
  const answers = await Promise.all(
    all.flatMap((sql, service) =>
      (service === 1 ? guids.toReversed() : guids).map(async (guid) =>
        // The third has the same bodies under other IDs.
        (await accept(sql, { ...delivery(guid), guid: guid + "+".repeat(service >> 1) }, `sha256=${guid}`)) ? guid : [],
      ),
    ),
  );
  expect(answers.flat().sort()).toEqual(guids.toSorted());

  const bodies = [];
  const route = async (sql) => {
    while ((await inboxSize(sql)) > 0) {
      const taken = await take(sql, 7);
      bodies.push(...taken.map(({ body }) => String(body)));
      await Promise.all(taken.map((one) => sql.write((query) => settle(query, one))));
    }
  };
  await Promise.all(all.map(route));
  expect(bodies.sort()).toEqual(guids.toSorted());
});

withPostgres("three services that queue, claim and end runs keep every lane, cap and `once`", async () => {
  const all = await services(3);
  const capped = { key: "capped", name: "capped", max_runs: 10 };
  const fired = new Map();
  const fireAll = async (sql, service) => {
    for (const at of upTo(30)) {
      const values = { mark: `${service} ${at}` };
      const fires = [
        fire("plain", at % 3),
        fire("joined", at % 2, { collapses: true, values }),
        fire("once", 1, { once: String(at) }),
        fire("capped", at, { automation: capped }),
      ];
      const ids = await sql.write((query) => enqueueAll(query, service === 1 ? fires.toReversed() : fires));
      const joined = ids[service === 1 ? 2 : 1];
      fired.set(joined, [...(fired.get(joined) ?? []), values.mark]);
    }
  };
  const busy = new Set();
  const started = [];
  const during = async (run) => {
    expect(busy).not.toContain(run.lane);
    busy.add(run.lane);
    started.push(run);
    await sleep(run.seq % 4);
    busy.delete(run.lane);
  };
  let isAllFired = false;
  await Promise.all([
    Promise.all(all.map(fireAll)).finally(() => (isAllFired = true)),
    ...all.map((sql, at) => work(sql, `s${at}`, () => isAllFired, during)),
  ]);

  const runsOf = (key) => started.filter(({ automation }) => automation === key);
  const numbersOf = (key) => runsOf(key).map(({ run_number }) => run_number - 1);
  for (const [key, count] of Object.entries({ plain: 90, once: 30, capped: 10, joined: fired.size }))
    expect(numbersOf(key).sort((a, b) => a - b)).toEqual(upTo(count));
  // No fire joined a run that had already started without it.
  for (const run of runsOf("joined")) {
    expect(run.fire_count).toBe(fired.get(run.id).length);
    expect(fired.get(run.id)).toContain(run.values.mark);
  }
  const order = runsOf("plain").flatMap(({ pr, seq }) => (pr === 1 ? seq : []));
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});

withPostgres("a gate that passes just as its landing is being held still releases it", async () => {
  const [lander, gate] = await services(2);
  await gate.write((query) => enqueueAll(query, [fire("gate", 1)]));
  const [run] = await gate.write((query) => claim(query, "gate", room(1)));
  // The landing has seen the gate running, and has not yet noted that it is held.
  let passed: Promise<void> | undefined;
  await lander.write(async (query) => {
    expect(await isLaneBusy(query, laneOf(fire("gate", 1)))).toBe(true);
    passed = gate.write(async (query) => {
      await finish(query, run, { status: "ok" });
      await announceResult(query, { repo: REPO, pr: 1, head: "abc", automationKey: "gate" }, true);
    });
    await gate.write((query) => increment(query, "after the gate's first try"));
    await heldLandings.set(query, `${prPrefix(REPO, 1)}land`, { gateKey: "gate", fire: fire("land", 1) });
  });
  await passed;
  expect(await lander.write((query) => claim(query, "lander", room(1)))).toMatchObject([{ automation: "land" }]);
});
