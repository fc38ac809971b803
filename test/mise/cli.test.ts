import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { userInCheckout } from "../git/user.ts";
import { routine, TOKEN } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { isRunning, pidIn } from "./processes.ts";

const project = async (files = {}) => {
  const place = await userInCheckout();
  Object.assign(place.env, {
    MISE_OFFLINE: "1",
    MISE_HIDE_UPDATE_WARNING: "1",
    MISE_TRUSTED_CONFIG_PATHS: place.root,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  });
  place.write(files);
  return { ...place, runTests: async (options = {}) => (await place.jouet("mise", "test", "--json", options)).json };
};

const task = (name, script) => `[tasks.${name}]\nrun = '''\n${script}\n'''\n`;
const PACKAGE = { "package.json": '{ "scripts": { "test": "echo from-npm" } }' };

describe("mise", () => {
  needs("mise")("a routine reads the tasks, configuration, tools and environment", async () => {
    const { root, me, joue } = await project({ "mise.toml": `[env]\nSTAGE = "dev"\n${task("lint", "true")}` });
    const body = "print(mise.tasks()[1].name, mise.config()[1].path, next(mise.tools()) == nil, mise.env().STAGE)";
    me.save("look", routine(body, { capabilities: "mise.read" }));
    expect(await joue("look")).toMatchObject({ code: 0, stdout: `lint\t${join(root, "mise.toml")}\ttrue\tdev\n` });
  });

  needs("mise")("a task gets its arguments as they are, and its failure is an answer", async () => {
    const { write, me, joue, jouet } = await project();
    write({ "mise-tasks/show": '#!/bin/sh\nprintf "[%s]" "$@"; echo; exit 20\n' }, 0o755);
    const body = 'return mise.run("show", { args = { "a b", "--flag", "$HOME" } })';
    me.save("show", routine(body, { capabilities: "mise.run" }));
    const { code, json, stderr } = await joue("show", "--json");
    expect([code, json.ok, json.exit_code]).toEqual([0, false, 20]);
    expect(json.tail).toContain("[a b][--flag][$HOME]");
    expect(stderr).toBe("joue: running mise run show -- 'a b' --flag '$HOME'\n");
    expect((await jouet("mise", "run", "show")).code).toBe(1);
  });

  needs("mise")("configuration that mise does not trust is reported in mise's words", async () => {
    const { jouet } = await project({ "mise.toml": '[env]\nSTAGE = "dev"\n' });
    const { code, stderr } = await jouet("mise", "env", { env: { MISE_TRUSTED_CONFIG_PATHS: "" } });
    expect(code).toBe(1);
    expect(stderr).toContain("mise trust");
  });

  test("a task's name cannot be an option", async () => {
    const { me, joue } = await project();
    me.save("sly", routine('mise.run("--cd=/")', { capabilities: "mise.run" }));
    expect(await joue("sly")).toMatchObject({ code: 1, stderr: expect.stringContaining("is not the name of a task") });
  });

  test("an example answers from its fixture and runs nothing", async () => {
    const { root, program, me, joue } = await project();
    program("mise", "touch ran");
    const examples = '{ { fixture = { mise = { run = { lint = { exit_code = 7 } } } }, output = "7" } }';
    me.save("lint", routine('print(mise.run("lint").exit_code)', { capabilities: "mise.run", examples }));
    expect((await joue("test", "lint")).code).toBe(0);
    expect(existsSync(join(root, "ran"))).toBe(false);
  });

  needs("mise")("a GitHub token never reaches a task, under any name", async () => {
    const { runTests } = await project({ "mise.toml": task("test", "env") });
    const { log } = await runTests({ env: { GH_TOKEN: "short", COPY: `Bearer ${TOKEN}`, KEPT: "yes" } });
    const seen = readFileSync(log, "utf8");
    expect(seen).toContain("KEPT=yes");
    expect(seen).not.toContain(TOKEN);
    expect(seen).not.toContain("GH_TOKEN");
  });

  for (const presses of [1, 2]) {
    needs("mise")(
      `Ctrl-C pressed ${presses === 1 ? "once" : "twice"} lets a task's grandchild clean up, ends it and exits 130`,
      async () => {
        const stubborn =
          "exec >/dev/null 2>&1; trap 'sleep 0.2; touch warned' TERM; echo $$ > pid; while :; do sleep 1; done";
        const { root, me, joue } = await project({
          "mise.toml": task("slow", "sh stubborn.sh & wait"),
          "stubborn.sh": stubborn,
        });
        me.save("slow", routine('pcall(mise.run, "slow") print("carried on")', { capabilities: "mise.run" }));
        const run = joue("slow");
        const pid = await pidIn(join(root, "pid"));
        run.child.kill("SIGINT");
        await vi.waitUntil(() => existsSync(join(root, "warned")), { timeout: 30_000 });
        if (presses === 2) run.child.kill("SIGINT");
        expect(await run).toMatchObject({ code: 130, stdout: "" });
        expect(isRunning(pid)).toBe(false);
      },
    );
  }
});

needs("mise")("Ctrl-C ends a script that mise runs while it reads its configuration", async () => {
  const { root, me, joue } = await project({
    "mise.toml": '[env]\n_.source = "slow.sh"\n',
    "slow.sh": "sleep 600 & echo $! > pid; wait",
  });
  me.save("look", routine("mise.env()", { capabilities: "mise.read" }));
  const run = joue("look");
  const pid = await pidIn(join(root, "pid"));
  run.child.kill("SIGINT");
  expect((await run).code).toBe(130);
  expect(isRunning(pid)).toBe(false);
});

describe("the test command", () => {
  needs("mise")("is a mise task first, run at the root from a subdirectory", async () => {
    const { root, runTests } = await project({ "mise.toml": task("test", "pwd"), "src/a": "", ...PACKAGE });
    const { command, tail } = await runTests({ cwd: join(root, "src") });
    expect(command).toEqual(["mise", "run", "test"]);
    expect(tail).toContain(root);
  });

  needs("mise")("can be a mise file task", async () => {
    const { write, runTests } = await project();
    write({ ".mise/tasks/test": "#!/bin/sh\n" }, 0o755);
    expect(await runTests()).toMatchObject({ ok: true, command: ["mise", "run", "test"] });
  });

  needs("mise", "npm")("is package.json's when mise has only other tasks", async () => {
    const { runTests } = await project({ "mise.toml": task("lint", "true"), ...PACKAGE });
    expect(await runTests()).toMatchObject({ command: ["npm", "test"], tail: expect.arrayContaining(["from-npm"]) });
  });

  needs("mise")("fails, and is not swapped for another, when mise does not trust the task", async () => {
    const { runTests } = await project({ "mise.toml": `[env]\nA = "b"\n${task("test", "true")}`, ...PACKAGE });
    const result = await runTests({ env: { MISE_TRUSTED_CONFIG_PATHS: "" } });
    expect(result).toMatchObject({ ok: false, command: ["mise", "run", "test"] });
  });

  test("says that mise is missing when the tests are a mise task", async () => {
    const { onlyPrograms, runTests } = await project({ "mise.toml": task("test", "true"), ...PACKAGE });
    onlyPrograms();
    expect((await runTests()).error.message).toBe("`mise` was not found on PATH");
  });

  const PLACEHOLDER = { "package.json": '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }' };

  test.each([
    ["npm test", { "mise.toml": '[tools]\nnode = "24"\n', ...PACKAGE, "Cargo.toml": "" }],
    ["pnpm test", { ...PACKAGE, "pnpm-lock.yaml": "" }],
    ["yarn test", { "package.json": `\ufeff${PACKAGE["package.json"]}`, "yarn.lock": "" }],
    ["bun run test", { ...PACKAGE, "bun.lock": "" }],
    ["cargo test", { ...PLACEHOLDER, "Cargo.toml": "", justfile: "test:\n" }],
    ["just test", { justfile: "@test filter='all':\n  true\n", Makefile: "test:\n" }],
    ["make test", { justfile: "test := 'no'\n", Makefile: "check test: build\r\n", "go.mod": "" }],
    ["go test ./...", { Makefile: ".PHONY: test\ntest := no\ntest-e2e:\n", "go.mod": "" }],
  ])("is `%s` for %j", async (expected, files) => {
    const { onlyPrograms, program, runTests } = await project(files);
    onlyPrograms();
    const command = expected.split(" ");
    program(command[0], "true");
    expect(await runTests()).toMatchObject({ ok: true, command });
  });

  test("is not guessed past a broken package.json", async () => {
    const { runTests } = await project({ "package.json": "{", "go.mod": "" });
    expect((await runTests()).error.message).toContain("package.json cannot be read");
  });

  test("is exit 3 when the project has none", async () => {
    const { jouet } = await project(PLACEHOLDER);
    expect(await jouet("mise", "test")).toMatchObject({ code: 3, stderr: expect.stringContaining("no test command") });
  });
});
