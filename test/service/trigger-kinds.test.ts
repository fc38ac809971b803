import { expect, onTestFinished, test, vi } from "vitest";
import { assembleParts } from "../../engine/admin/parts.ts";
import { api } from "../../engine/automation/trigger-kinds/api.ts";
import { TRIGGER_KINDS } from "../../engine/automation/triggers.ts";
import { SILENT_LOG } from "../../engine/background/log.ts";
import { readSettings } from "../../engine/settings/settings.ts";
import { recentRuns } from "../../engine/store/history.ts";
import { openStore } from "../../engine/store/open.ts";
import { slotsPassed } from "../../engine/triggers/schedule/slots.ts";
import { startWatchers } from "../../engine/triggers/watchers.ts";
import { eventually, operator } from "../support/service.ts";

test.each([...TRIGGER_KINDS])("the kind `%s` has a flag of its name, and a key for each flag", (name, kind) => {
  expect(kind.schema.shape).toHaveProperty(name);
  expect(kind.flags).toHaveProperty(name);
  for (const [flag, { key = flag }] of Object.entries(kind.flags)) expect(kind.schema.shape).toHaveProperty(key);
});

test("a timetable that only says what comes next has its missed slots counted", () => {
  expect(slotsPassed({ after: (time) => time * 2 }, 1, 16)).toEqual({ count: 5, last: 16 });
});

/** No kind has a source of its own, so `api` is lent one. */
const watching = async (toml, watch) => {
  const me = await operator({ app: false });
  me.define(toml);
  api.watch = watch;
  const life = new AbortController();
  const sql = await openStore(me.env);
  onTestFinished(() => {
    delete api.watch;
    life.abort();
    return sql.close();
  });
  const log = { ...SILENT_LOG, error: vi.fn() };
  const parts = await assembleParts({ settings: readSettings(me.env), log, signal: life.signal, sql });
  startWatchers(parts);
  const redefine = (text) => {
    me.define(text);
    parts.registry.readOperator();
  };
  return { sql, log, life, redefine };
};

const watched = (name, more = "") => `[automation.${name}]\nroutine = "land"\non = { api = true }\n${more}\n`;

test("a kind that watches is started once, fires the automation as it is now, and stops with its trigger", async () => {
  const watchers = [];
  const { sql, life, redefine } = await watching(watched("a"), (_, watcher) => void watchers.push(watcher));
  await eventually(() => expect(watchers).toHaveLength(1));
  redefine(watched("a", 'repo = ["acme/one", "acme/two"]') + watched("b"));
  await eventually(() => expect(watchers).toHaveLength(2));
  const [a, b] = watchers;
  await a.fire({}, { once: "first" });
  await a.fire({}, { once: "first" });

  redefine(watched("b"));
  await eventually(() => expect([a.signal.aborted, b.signal.aborted]).toEqual([true, false]));
  await a.fire();
  expect(await recentRuns(sql.read, undefined, 9)).toMatchObject([
    { automation: "a", trigger_kind: "api", repo: "acme/two", status: "queued" },
    { automation: "a", trigger_kind: "api", repo: "acme/one", status: "queued" },
  ]);
  life.abort();
  expect([b.signal.aborted, watchers.length]).toEqual([true, 2]);
});

test("a watch that fails is logged, and the next one still starts", async () => {
  const watch = vi.fn().mockImplementationOnce(() => {
    throw new Error("no such file");
  });
  const { log } = await watching(watched("a") + watched("b"), watch);
  await eventually(() =>
    expect(log.error.mock.calls.map(([, text]) => text)).toEqual(["watching for a failed: no such file"]),
  );
  expect(watch).toHaveBeenCalledTimes(2);
});
