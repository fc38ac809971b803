import { once } from "node:events";
import { lstatSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { routine, write } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { wallClock } from "./schedule-clock.ts";

const COUNT = `local count = (joue.state.get().count or 0) + 1
  joue.state.set({ count = count })
  print(count)`;

/** A service with one automation, `job`, which `fire` starts through the API. */
const withJob = async (body, keys = "", prepare = () => {}) => {
  const me = await operator({ app: false });
  me.save("job", routine(body));
  me.define(`[automation.job]\nroutine = "job"\non = [{ api = true, allow_args = true }]\n${keys}`);
  const prepared = prepare(me);
  const { token } = await me.automation("token", "generate", "job");
  const service = await me.serve();
  const call = (body = {}) => service.call("/routines/job/trigger?wait=90s", { token, body });
  return { ...me, prepared, service, call, fire: async (body) => (await call(body)).json };
};

describe("holding an automation", () => {
  test("a paused one answers 423 and records the skip, still runs by hand, and runs again once resumed", async () => {
    const { automation, call, fire, runs } = await withJob(COUNT);
    await automation("pause", "job");
    expect((await call()).status).toBe(423);
    expect(await runs("job")).toMatchObject([{ status: "skipped", reason: "it is paused" }]);
    expect((await automation("list")).automations).toMatchObject([{ paused: true }]);
    expect(await automation("run", "job")).toMatchObject({ status: "ok", output: "1\n" });
    await automation("resume", "job");
    expect(await fire()).toMatchObject({ status: "ok", output: "2\n" });
  });

  test("max_runs ends it, a pause does not reset the count, and resume starts it over", async () => {
    const { automation, fire } = await withJob(COUNT, "max_runs = 2");
    await fire();
    await automation("pause", "job");
    await automation("resume", "job");
    expect((await fire()).output).toBe("2\n");
    expect(await fire()).toMatchObject({ status: "skipped", reason: "it has made its max_runs of 2" });
    await automation("resume", "job");
    expect((await fire()).output).toBe("3\n");
  });

  test("max_runs_per_day holds until local midnight, whatever is resumed", async () => {
    const { automation, fire, prepared } = await withJob(COUNT, "max_runs_per_day = 1", (me) => {
      me.env.TZ = "Europe/Paris";
      return wallClock(me, "2027-01-04T22:00:00Z");
    });
    await fire();
    expect((await automation("resume", "job")).held).toBe("it has made its max_runs_per_day of 1");
    expect((await fire()).status).toBe("skipped");
    prepared.set("2027-01-04T23:00:01Z");
    expect((await fire()).output).toBe("2\n");
  });

  test("a schedule that calls joue.stop() says once that it has ended, until it is resumed", async () => {
    const me = await operator({ app: false });
    me.save("job", routine("joue.stop()"));
    me.save("tick", routine(""));
    const clock = wallClock(me, "2027-01-04T09:00:10Z");
    for (const name of ["job", "tick"]) await me.automation("add", name, name, "--cron", "* * * * *");
    await (await me.serve()).call("/healthz");
    const statusesAt = async (minute) => {
      clock.set(`2027-01-04T09:0${minute}:00Z`);
      return eventually(async () => {
        const runs = await me.runs();
        expect(runs.filter(({ automation }) => automation === "tick")).toHaveLength(minute);
        expect(runs.every(({ status }) => status === "ok" || status === "skipped")).toBe(true);
        return runs.flatMap(({ automation, status }) => (automation === "job" ? status : [])).reverse();
      });
    };
    await statusesAt(1);
    await statusesAt(2);
    expect(await statusesAt(3)).toEqual(["ok", "skipped"]);
    const [job] = (await me.automation("list")).automations;
    expect([job.held, job.next_fire]).toEqual(["a run called joue.stop()", undefined]);
    await me.automation("resume", "job");
    expect(await statusesAt(4)).toEqual(["ok", "skipped", "ok"]);
  });
});

test("a quiet automation notifies only when it has something to say, and as plain text", async () => {
  const messages = [];
  const slack = createServer(async (request, response) => {
    messages.push(JSON.parse(await text(request)).text);
    response.writeHead(messages.length > 2 ? 500 : 200).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void slack.close());
  await once(slack, "listening");
  const body = 'if joue.event.text == "fail" then error("broken", 0) end print(joue.event.text)';
  const { fire } = await withJob(body, 'quiet = true\nnotify = "SLACK"', ({ env }) => {
    env.SLACK = `http://127.0.0.1:${slack.address().port}/hook`;
  });
  const statuses = [];
  for (const said of [" ", "[~]", "<!channel> CI is red", "fail"]) statuses.push((await fire({ text: said })).status);
  expect(statuses).toEqual(["silent", "silent", "ok", "failed"]);
  expect(messages).toEqual(["job: ok\n&lt;!channel&gt; CI is red", expect.stringMatching(/^job: failed\n.*broken/)]);
  expect(await fire({ text: "more" })).toMatchObject({
    status: "ok",
    reason: "nobody was notified: SLACK answered 500",
  });
});

describe("add and rm", () => {
  const MINE =
    '\ufeff# Mine, café\r\n[automation.a]\r\nroutine = "sweep" # for now\r\n\r\n[automation.bad]\r\nrutine = 1\r\n';

  test("a file from Windows keeps every byte, through a link, when an automation is added and removed", async () => {
    const { automation, home } = await operator({ app: false });
    const real = write(join(home, "dotfiles/automations.toml"), MINE);
    const link = join(write(join(home, ".config/jouet/other"), ""), "../automations.toml");
    symlinkSync(real, link);
    const words = ["add", "new", "land", "--cron", "0 9 * * MON", "--timezone", "Asia/Tokyo", "--repo", "acme/*"];
    expect((await automation(...words)).next_fire).toMatch(/T00:00:00.000Z$/);
    expect(readFileSync(real, "utf8")).toBe(
      `${MINE}\r\n[automation.new]\r\nroutine = "land"\r\non = [{ cron = "0 9 * * MON", timezone = "Asia/Tokyo" }]\r\nrepo = ["acme/*"]\r\n`,
    );
    await automation("rm", "new");
    expect(readFileSync(real, "utf8")).toBe(MINE);
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
  });

  test("a routine's words come back as they were typed", async () => {
    const { automation, jouet } = await operator({ app: false });
    const args = ["--yes", "--label", 'say "é"\n\\\x7f'];
    await jouet("automation", "add", "new", "land", "--", ...args);
    expect((await automation("list")).automations).toMatchObject([{ args }]);
  });

  test("rm takes a broken automation's tables and leaves comments and other tables", async () => {
    const { automation, define } = await operator({ app: false });
    const rest = '[automaton.typo]\nroutine = "land"\n';
    const path = define(
      `# About a\n[automation.a]\n# old = 1\nrutine = "x"\n\n[[automation.a.on]]\napi = true\n\n${rest}`,
    );
    await automation("rm", "a");
    expect(readFileSync(path, "utf8")).toBe(`# About a\n# old = 1\n\n${rest}`);
  });

  test.each([
    [["add", "a", "sweep"], 4, "there is an automation `a` already"],
    [["add", "b", "swep"], 3, "no routine `swep`"],
    [["add", "b", "land", "--", "--yse"], 2, "unknown flag `--yse`"],
    [["add", "b", "land", "--every", "10s"], 2, "less than the shortest allowed"],
    [["add", "b", "land", "--poll", "1m"], 2, "--poll needs --github"],
    [["add", "b]\n[automation.c", "land"], 2, "an automation's name is"],
    [["rm", "a"], 4, "cannot remove a and leave the rest as it is"],
    [["rm", "b"], 3, "no automation `b`"],
  ])("%j is refused and changes nothing", async (words, code, message) => {
    const { jouet, define } = await operator({ app: false });
    const file = 'automation.a = { routine = "sweep" }\n';
    const path = define(file);
    expect(await jouet("automation", ...words)).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(readFileSync(path, "utf8")).toBe(file);
  });

  test("commands that add at the same time lose nothing", async () => {
    const { automation } = await operator({ app: false });
    await automation("list");
    const names = ["a", "b", "c", "d", "e"];
    await Promise.all(names.map((name) => automation("add", name, "sweep")));
    expect((await automation("list")).automations.map(({ name }) => name).sort()).toEqual(names);
  });

  test("an empty name, as from an unset variable, is no automation's and does not list every run", async () => {
    const { jouet, save, automation } = await operator({ app: false });
    save("job", routine(""));
    await automation("add", "job", "job");
    await automation("run", "job");
    expect(await jouet("automation", "runs", "")).toMatchObject({ code: 3, stdout: "" });
  });

  test("a new automation of an old name has none of its token, state or pause", async () => {
    const { automation, fire, call } = await withJob(COUNT);
    await fire();
    await automation("pause", "job");
    await automation("rm", "job");
    expect(await automation("add", "job", "job", "--api")).toMatchObject({ paused: false });
    expect((await call()).status).toBe(401);
    await eventually(async () => expect((await automation("run", "job")).status).toBe("ok"));
    expect((await automation("runs", "job")).runs[0].output).toBe("1\n");
  });
});
