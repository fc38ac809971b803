import { appendFileSync, chmodSync, cpSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commitAll, git } from "../action/runner.ts";
import { routine, user, write } from "../support/cli.ts";
import { FILES, pluginFolder, pluginRepository, under } from "./plugin.ts";

const person = async () => {
  const me = await user();
  return {
    ...me,
    pins: join(me.home, ".config/jouet/plugins.toml"),
    copies: join(me.home, ".local/state/jouet/plugins"),
    add: (...words) => me.jouet("plugin", "add", "--yes", "--json", ...words),
    states: async () => (await me.jouet("plugin", "ls", "--json")).json.plugins.map(({ state }) => state),
  };
};

test("a plugin from a git repository runs; changed by one byte it does not, and sync mends it", async () => {
  const { add, joue, jouet, copies, states } = await person();
  const picture = Buffer.from([0xff, 0, 10, 0xfe]);
  const { url, folder, commit } = pluginRepository({ ...FILES, "routines/fixtures/a.bin": picture });
  const { json } = await add(url);
  expect(json).toMatchObject({ name: "chores", source: url, commit, pinned: true });
  expect(readFileSync(join(copies, json.digest, "routines/fixtures/a.bin"))).toEqual(picture);
  expect(await joue("chores/greet")).toMatchObject({ code: 0, stdout: "héllo\n" });
  expect((await joue("chores/relay")).stdout).toBe("relayed\n");
  expect((await joue("--list")).stdout).toContain("(plugin:chores)");
  expect((await joue("chores/gret")).stderr).toContain("did you mean `chores/greet`");

  appendFileSync(join(copies, json.digest, "routines/greet.luau"), " ");
  const refused = await joue("chores/greet", "--some-flag");
  expect(refused).toMatchObject({ code: 4, stdout: "" });
  expect(refused.stderr).toMatch(new RegExp(`pinned digest ${json.digest}, found [0-9a-f]{64}.*\nhint: .*plugin sync`));
  expect(await states()).toEqual(["mismatch"]);
  expect(await joue("--list")).toMatchObject({ code: 0, stdout: expect.stringContaining("(plugin:chores:mismatch)") });

  write(join(folder, "routines/greet.luau"), routine('print("later")'));
  commitAll(folder);
  expect((await jouet("plugin", "sync", "--json")).json).toEqual({ plugins: [{ name: "chores", fetched: true }] });
  expect((await joue("chores/greet")).stdout).toBe("héllo\n");
});

test("a folder that changed since it was pinned is not fetched again", async () => {
  const { add, joue, jouet, copies, states } = await person();
  const folder = pluginFolder();
  await add(folder);
  rmSync(copies, { recursive: true });
  expect((await joue("chores/greet")).stderr).toContain("has not been fetched");
  appendFileSync(join(folder, "routines/greet.luau"), " ");
  expect(await jouet("plugin", "sync")).toMatchObject({
    code: 5,
    stdout: expect.stringContaining("not what was pinned"),
  });
  expect(await states()).toEqual(["missing"]);
});

test("a tag and a folder are pinned, and adding again and removing keep the file's comments", async () => {
  const { add, joue, jouet, pins } = await person();
  const { folder, commit } = pluginRepository({ ...under("tools/chores", FILES), "src/main.c": "" });
  git(folder, "tag", "--annotate", "--message=One", "v1");
  const later = commitAll(folder);
  write(pins, "\ufeff# Mine\r\n");
  expect((await add(folder, "--rev", "v1", "--dir", "tools/chores/")).json.commit).toBe(commit);
  expect((await add(folder, "--rev", "main", "--dir", "./tools/chores")).json.commit).toBe(later);
  expect(readFileSync(pins, "utf8").match(/rev = .*/g)).toEqual([`rev = "${later}"`]);
  expect((await add(folder, "--rev", "nope")).code).toBe(5);
  expect((await jouet("plugin", "rm", "chores")).code).toBe(0);
  expect(readFileSync(pins, "utf8")).toBe("\ufeff# Mine\r\n");
  expect([(await jouet("plugin", "rm", "chores")).code, (await joue("chores/greet")).code]).toEqual([3, 3]);
});

test("a repository's pins count only once it is trusted, which fetches them", async () => {
  const { add, joue, jouet, cwd, copies } = await person();
  const { url, folder } = pluginRepository();
  expect((await add(url, "--repo")).code).toBe(4);
  commitAll(cwd);
  expect((await add(url, "--repo")).code).toBe(0);
  expect(await joue("chores/greet")).toMatchObject({ code: 4, stderr: expect.stringContaining("is not trusted") });
  rmSync(copies, { recursive: true });
  await jouet("plugin", "sync");
  expect(existsSync(copies)).toBe(false);
  expect((await jouet("trust", "--yes", "--json")).json.plugins).toEqual(["chores"]);
  expect((await joue("chores/greet")).stdout).toBe("héllo\n");
  expect((await add(url)).json.error.message).toContain("there is a plugin chores already");

  await jouet("untrust");
  for (const gone of [copies, folder]) rmSync(gone, { recursive: true });
  expect((await jouet("trust", "--yes")).code).toBe(5);
  expect((await jouet("trust", "--list", "--json")).json.trusted).toEqual([]);
});

test("the machine's plugin needs no pin, keeps its name, and does not run if others can write it", async () => {
  const { add, joue, env, states } = await person();
  const folder = pluginFolder();
  await add(folder);
  cpSync(folder, join(env.JOUET_SYSTEM_DIR, "plugins/chores"), { recursive: true });
  expect(await states()).toEqual(["enforced", "invalid"]);
  chmodSync(join(env.JOUET_SYSTEM_DIR, "plugins/chores/routines"), 0o777);
  expect(await joue("chores/greet")).toMatchObject({ code: 4, stderr: expect.stringContaining("chmod go-w") });
});

test.each([
  ["a failing example", { "routines/bad.luau": routine('error("boom")') }, 1, "FAIL chores/bad"],
  [
    "a writing routine without examples",
    { "routines/bad.luau": routine("", { capabilities: "github.write", examples: "{}" }) },
    1,
    "it has no examples",
  ],
  ["a stray folder", { "src/a.c": "" }, 1, '"src" is a folder other than'],
  ["an unknown key", { "jouet-plugin.toml": 'name = "chores"\nnmae = 1' }, 1, "nmae"],
  ["a need for a newer jouet", { "jouet-plugin.toml": 'name = "chores"\njouet = "99.1"' }, 4, "needs jouet 99.1"],
])("a plugin with %s is not added", async (_what, more, code, message) => {
  const { add, pins, copies } = await person();
  const result = await add(pluginFolder({ ...FILES, ...more }));
  expect([result.code, result.json.error.message]).toEqual([code, expect.stringContaining(message)]);
  expect([pins, copies].filter(existsSync)).toEqual([]);
});

test("a symlink is refused, in a folder and in a commit", async () => {
  const { add } = await person();
  const folder = pluginFolder();
  symlinkSync("greet.luau", join(folder, "routines/link.luau"));
  commitAll(folder);
  for (const source of [folder, `file://${folder}`])
    expect((await add(source)).json.error.message).toContain('"routines/link.luau" is a symlink');
});

test("nothing is added unasked, with credentials in its address, or over another transport", async () => {
  const { add, jouet, url, sim, pins } = await person();
  expect((await jouet("plugin", "add", pluginFolder())).code).toBe(4);
  for (const userinfo of ["me:hunter2", "hunter2"]) {
    const { code, stdout, stderr } = await add(`${url.replace("//", `//${userinfo}@`)}/acme/chores.git`);
    expect([code, stdout + stderr]).toEqual([2, expect.not.stringContaining("hunter2")]);
  }
  expect((await add(`${url.replace("http", "git")}/acme/chores.git`)).json.error.message).toContain("not allowed");
  expect([sim.requests, existsSync(pins)]).toEqual([[], false]);
});

test("a mistake in the pins is told, and stops no other routine", async () => {
  const { joue, jouet, pins } = await person();
  write(pins, `[plugin.chores]\ngit = "file:///chores"\nrev = "main"\ndigest = "${"0".repeat(64)}"\n`);
  expect((await joue("chores/greet")).stderr).toContain("plugin chores at $.rev: expected a whole commit ID");
  expect([(await joue("--list")).code, (await jouet("plugin", "sync")).code]).toEqual([0, 2]);
  expect((await joue("new", "chores/greet")).code).toBe(2);
});
