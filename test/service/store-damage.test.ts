import { describe, expect, onTestFinished, test } from "vitest";
import { parseAutomations } from "../../engine/automation/parse.ts";
import { controls } from "../../engine/store/controls.ts";
import { slotCursors } from "../../engine/store/cursors.ts";
import { repositoryFiles, sharedGates } from "../../engine/store/definitions.ts";
import { gateResults, missedFires } from "../../engine/store/gate-results.ts";
import { findRun, recentRuns, viewOf } from "../../engine/store/history.ts";
import { claim, finish } from "../../engine/store/leases.ts";
import { openStore } from "../../engine/store/open.ts";
import { enqueueAll } from "../../engine/store/queue.ts";
import { savedStates } from "../../engine/store/state.ts";
import { isTokenOf } from "../../engine/store/tokens.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { scratch } from "../support/cli.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";

const postgres = postgresOfFile();

const STORES = [
  ["SQLite", test, async () => ({ HOME: scratch() })],
  ["Postgres", withPostgres, async () => ({ JOUET_DATABASE_URL: await (await postgres()).database() })],
];

const fire = (pr, more = {}) => ({
  automation: { key: "land", name: "land" },
  trigger: "github",
  repo: "acme/widgets",
  pr,
  ...more,
});

describe.each(STORES)("%s", (_name, it, place) => {
  const store = async () => {
    const warnings = [];
    const sql = await openStore(await place(), simulatedClock(1_000_000), (message) => warnings.push(message));
    onTestFinished(() => sql.close());
    const change = (text, ...values) => sql.write((query) => query(text, ...values));
    return {
      sql,
      warnings,
      change,
      put: (key, value, version = 1) =>
        change("INSERT INTO entries (key, value, version) VALUES (?, ?, ?)", key, value, version),
      queue: (...fires) => sql.write((query) => enqueueAll(query, fires)),
      start: () => sql.write((query) => claim(query, "a", { total: 10, left: new Map(), each: 10 })),
      view: async (id) => viewOf(sql.read, await findRun(sql.read, id)),
    };
  };

  it("the error for a damaged or newer value names the entry and does not quote it", async () => {
    const { sql, put } = await store();
    await put("state:a", "{secret");
    await put("state:b", "{}", 2);
    await put("gate result:c", '{"repo":{"id":"secret"}}');
    await expect(savedStates.get(sql.read, "a")).rejects.toMatchObject({
      message: "the store's entry `state:a` is damaged: it is not JSON",
    });
    await expect(savedStates.get(sql.read, "b")).rejects.toMatchObject({
      message: "the store's entry `state:b` has version 2, and this jouet knows only 1",
      hint: "upgrade jouet",
    });
    await expect(gateResults.get(sql.read, "c")).rejects.toMatchObject({
      message: "the store's entry `gate result:c` is damaged: it has a string at `repo.id`, where a number belongs",
    });
  });

  it("a list steps over an unreadable entry, and warns of it once", async () => {
    const { sql, put, warnings } = await store();
    await put("slot:a", "[]");
    await put("slot:b", '{"setAt":1}');
    for (const _time of [1, 2]) expect([...(await slotCursors.all(sql.read))]).toEqual([["b", { setAt: 1 }]]);
    expect(warnings).toEqual(["the store's entry `slot:a` is damaged: it is a list, not an object"]);
  });

  it("a queued run that cannot be read fails, and the runs behind it start", async () => {
    const { sql, queue, change, start, view } = await store();
    const [damaged, behind, newer, other] = await queue(fire(1), fire(1), fire(2), fire(3));
    await change(`UPDATE run_parts SET value = '{"event":7}' WHERE seq = 1`);
    await change("UPDATE run_parts SET version = 2 WHERE seq = 3");
    expect((await start()).map(({ id }) => id).sort()).toEqual([behind, other].sort());
    expect([await view(damaged), await view(newer)]).toMatchObject([
      { status: "failed", reason: expect.stringContaining(`fire of run ${damaged} is damaged`) },
      { status: "failed", reason: expect.stringContaining(`fire of run ${newer} has version 2`) },
    ]);
    expect(await missedFires.get(sql.read, "land acme/widgets#2")).toContain("version 2");
  });

  it("a damaged row or result hides no other run in the history", async () => {
    const { sql, queue, change, start, view, warnings } = await store();
    const [first, second] = await queue(fire(1), fire(2));
    for (const run of await start())
      await sql.write((query) => finish(query, run, { status: "ok", parts: { result: "{" } }));
    await change("UPDATE runs SET status = 'odd' WHERE id = ?", second);
    expect(await recentRuns(sql.read, undefined, 10)).toMatchObject([{ id: first }]);
    expect(warnings).toEqual([expect.stringContaining(`run ${second} is damaged`)]);
    await expect(findRun(sql.read, second)).rejects.toThrow("at `status`");
    expect((await view(first)).output).toBe(`jouet: the store's result of run ${first} is damaged: it is not JSON\n`);
  });

  it("damage lifts no pause, repeats no run, opens no door and drops no gate", async () => {
    const { sql, put, queue, start, view } = await store();
    const keys = ["controls:land", "once:land acme/widgets#2 x", "token:land", "repository:7", "operator's gates:b"];
    for (const key of keys) await put(key, "{");
    const [id] = await queue(fire(1), fire(2, { once: "x" }));
    expect(await start()).toEqual([]);
    expect(await recentRuns(sql.read, undefined, 10)).toHaveLength(1);
    expect(await view(id)).toMatchObject({ status: "skipped", reason: "it is paused" });
    expect(await isTokenOf(sql.read, "land", "")).toBe(false);
    expect(await sharedGates.get(sql.read, "b")).toEqual([{ name: "(unreadable)" }]);
    const { repo, text } = await repositoryFiles.get(sql.read, "7");
    expect(parseAutomations(text, "file", repo).problems).toMatchObject([{ possibleGate: {} }]);

    await controls.update(sql, "land", (old) => ({ ...old, isPaused: false }));
    await queue(fire(1));
    expect(await start()).toHaveLength(1);
  });

  it("runs are dated, and entries expire, by the clock that the store was given", async () => {
    const { sql, queue, start, view } = await store();
    const [id] = await queue(fire(1, { delayMs: 600_000 }));
    await sql.write((query) => sharedGates.set(query, "a", []));
    expect([await start(), await sharedGates.get(sql.read, "a")]).toEqual([[], []]);
    await sql.clock.sleep(600_000, new AbortController().signal);
    expect([await start(), await sharedGates.get(sql.read, "a")]).toMatchObject([[{ id }], undefined]);
    expect(await view(id)).toMatchObject({ queued_at: "1970-01-01T00:16:40.000Z" });
  });
});
