import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { routine, start, write } from "../support/cli.ts";
import { operator } from "../support/service.ts";
import { needs } from "../support/tools.ts";

const exporting = async () => {
  const me = await operator({ app: false, env: { TZ: "Europe/Paris" } });
  me.env.XDG_STATE_HOME = join(me.home, "it's 100% <state> & $HOME");
  me.save("hello", routine('print("hello")'));
  const exported = (format, keys) => {
    me.define(`[automation.job]\n${keys.includes("routine") ? "" : 'routine = "hello"\n'}${keys}`);
    return me.jouet("automation", "export", "job", "--format", format);
  };
  return { ...me, exported };
};

test("a crontab line runs the automation from cron's bare environment, whatever its paths hold", async () => {
  const { exported, runs } = await exporting();
  const { stdout } = await exported(
    "cron",
    'on = [{ every = "15 min" }, { every = "6h" }, { cron = "30 9 */10 JAN Mon-Fri", timezone = "Europe/Paris" }, { cron = "0 0 1-31 * 1" }]',
  );
  const lines = stdout.trim().split("\n");
  expect(lines.map((line) => line.split(" /usr/bin/env")[0])).toEqual([
    "*/15 * * * *",
    "0 */6 * * *",
    "30 9 1,11,21,31 1 1-5",
    "0 0 * * *",
  ]);
  expect(stdout).not.toMatch(/[^\\]%/);
  const command = lines[0].replace("*/15 * * * * ", "").replaceAll("\\%", "%");
  expect((await start("/bin/sh", ["-c", command], { env: {} })).stdout).toBe("hello\n");
  expect(await runs("job")).toMatchObject([{ status: "ok" }]);
});

needs("python3")("a plist parses, with an entry for each time", async () => {
  const { exported, env } = await exporting();
  const { stdout } = await exported("launchd", 'on = [{ every = "90s" }, { cron = "0 9,17 1 * sun" }]');
  const read = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const plist = (await start("python3", ["-c", read], { input: stdout })).json;
  expect(plist.ProgramArguments).toContain(`XDG_STATE_HOME=${env.XDG_STATE_HOME}`);
  expect(plist).toMatchObject({
    StartInterval: 90,
    StartCalendarInterval: [{ Day: 1 }, { Weekday: 0 }].flatMap((day) =>
      [9, 17].map((Hour) => ({ ...day, Hour, Minute: 0 })),
    ),
  });
});

needs("actionlint")("actionlint accepts a workflow, whose arguments stay words", async () => {
  const { exported, cwd } = await exporting();
  const { stdout } = await exported(
    "github",
    `routine = "land"\nargs = ["--yes", "--label", "it's: #1"]\ncwd = "."
    on = [{ cron = "0 9 * * mon" }, { every = "1h" }, { github = "pull_request" }, { github = "issues" },
      { github = "issue_comment" }, { github = "release" }, { github = "push" }, { github = "create" }, { github = "delete" }]`,
  );
  expect(await start("actionlint", [write(join(cwd, "job.yml"), stdout)], { cwd })).toMatchObject({
    code: 0,
    stdout: "",
  });
  const { on, permissions, jobs } = parse(stdout);
  expect(on.schedule).toEqual([{ cron: "0 9 * * 1", timezone: "Europe/Paris" }, { cron: "0 * * * *" }]);
  expect(permissions).toMatchObject({ contents: "write", "pull-requests": "write", checks: "read" });
  expect(jobs.routine.steps[1].with.args).toBe(`--yes --label 'it'\\''s: #1'`);
});

test.each([
  ['["--yes"]', true],
  ["[]", false],
])("a PR's event stays pull_request, and with the arguments %s, skipping forks is %s", async (args, skipsForks) => {
  const { exported } = await exporting();
  const { stdout } = await exported(
    "github",
    `routine = "land"\nargs = ${args}\non = { github = "pull_request.labeled" }`,
  );
  const { on, jobs } = parse(stdout);
  expect(on).toEqual({ pull_request: { types: ["labeled"] }, workflow_dispatch: {} });
  expect(jobs.routine.if?.includes("head.repo.full_name == github.repository") ?? false).toBe(skipsForks);
  expect(stdout.includes("# It skips a fork's PR")).toBe(skipsForks);
});

test.each([
  ["cron", 'on = { every = "7m" }', "is not whole minutes that divide an hour"],
  ["cron", 'on = { cron = "0 9 L * *" }', "no L, W, # or +"],
  ["cron", 'on = { cron = "0 9 * * *", timezone = "Asia/Tokyo" }', "Europe/Paris and not Asia/Tokyo"],
  ["cron", 'on = { every = "1h" }\nmax_runs = 8', "nothing like `max_runs`"],
  ["cron", 'on = { every = "1h" }\nnotify = "SLACK"', "the value of SLACK"],
  ["launchd", 'on = { at = "2030-01-01T09:00:00Z" }', "nothing like `at 2030-01-01T09:00:00Z`"],
  ["github", 'on = { every = "2m" }', "at most every 5 minutes"],
  ["github", 'on = { github = "pr.changed" }', "no event stands for `pr.changed`"],
  ["github", 'on = { github = "issues.opened", labels = "bug" }', "cannot filter"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a workflow's expression
  ["github", 'args = ["${{ secrets.KEY }}"]', "would expand"],
])("%s refuses %j", async (format, keys, why) => {
  const { exported } = await exporting();
  expect(await exported(format, keys)).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining(why) });
});
