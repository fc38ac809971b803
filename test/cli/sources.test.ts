import { chmodSync, cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { routine, user, write } from "../support/cli.ts";

const saying = (word) => routine(`print("${word}")`);

const setUp = async () => {
  const me = await user();
  mkdirSync(join(me.cwd, ".git"));
  const system = me.env.JOUET_SYSTEM_DIR;
  const enforce = (name, source) => {
    const path = write(join(system, `routines/${name}.luau`), source);
    for (const each of [system, join(system, "routines"), path]) chmodSync(each, 0o755);
    return path;
  };
  const commit = (file, content) => write(join(me.cwd, ".jouet/routines", file), content);
  return { ...me, system, enforce, commit, said: async (...words) => (await me.joue(...words)).stdout };
};

test("a name goes to the built-in, then the enforced, the user's and the repository's routine", async () => {
  const me = await setUp();
  const paths = [
    me.enforce("which", saying("enforced")),
    me.save("which", saying("user")),
    me.commit("which.luau", saying("repo")),
  ];
  const shadowed = me.enforce("sweep", saying("mine"));
  await me.jouet("trust", "--yes");
  expect((await me.joue("--list", "--json")).json.notes).toEqual([
    `${shadowed} is not used: \`sweep\` is built in`,
    ...paths.slice(1).map((path) => `${path} is not used: \`which\` is ${paths[0]}`),
  ]);
  expect(await me.said("sweep", "--help")).toContain("review threads");
  for (const [at, word] of ["enforced", "user", "repo"].entries()) {
    expect(await me.said("which")).toBe(`${word}\n`);
    rmSync(paths[at]);
  }
});

test("the list says where each routine comes from and what it reaches", async () => {
  const me = await setUp();
  const mine = me.save("mine", routine("", { capabilities: "git.read fs.read" }));
  const theirs = me.commit("theirs.luau", saying("hi"));
  for (const name of ["My_Job", "test", ".#mine"]) me.save(name, saying("hi"));
  const text = await me.said();
  expect(text).toMatch(/^land {8}Land a PR.*\n {12}reaches github.read, github.write\npr-next /);
  expect(text).toContain(
    `\nmine        A routine under test\n            reaches git.read, fs.read\n            from ${mine}\n`,
  );
  expect(text).toContain(
    `\ntheirs      A routine under test (untrusted)\n            from ${theirs} (repo:untrusted)\n`,
  );
  expect(text).toMatch(
    /\nMy_Job +\(broken: a routine's name is lowercase.*\ntest +\(broken: `test` is one of joue's own/s,
  );
  expect(text).not.toContain(".#mine");
  expect((await me.joue("--list", "--json")).json.routines.at(-1)).toEqual({
    name: "theirs",
    state: "untrusted",
    source: theirs,
    trust: "repo:untrusted",
    about: "A routine under test",
    capabilities: [],
  });
});

test("XDG_CONFIG_HOME moves the user's routines, unless it is relative", async () => {
  const me = await setUp();
  me.save("which", saying("home"));
  write(join(me.cwd, "xdg/jouet/routines/which.luau"), saying("xdg"));
  expect(await me.said("which", { env: { XDG_CONFIG_HOME: join(me.cwd, "xdg") } })).toBe("xdg\n");
  expect(await me.said("which", { env: { XDG_CONFIG_HOME: "xdg" } })).toBe("home\n");
});

test.each([
  ["routines/rule.luau", 0o775],
  ["routines", 0o757],
  ["", 0o777],
])("an enforced routine does not run when others can write system/%s", async (part, mode) => {
  const me = await setUp();
  me.enforce("rule", saying("ran"));
  chmodSync(join(me.system, part), mode);
  expect(await me.joue("rule")).toMatchObject({
    code: 4,
    stdout: "",
    stderr: expect.stringContaining(`chmod go-w ${join(me.system, part)}\n`),
  });
  expect(await me.said("--list")).toContain("(enforced:writable)");
});

describe("a repository's routines", () => {
  test("are not run, called, recorded or tested until they are trusted", async () => {
    const me = await setUp();
    me.commit("theirs.luau", saying("ran"));
    me.save("caller", routine('joue.call("theirs")'));
    for (const words of [["theirs"], ["caller"], ["test", "theirs"], ["theirs", "--record", "x.json"]]) {
      expect(await me.joue(...words)).toMatchObject({
        code: 4,
        stdout: "",
        stderr: expect.stringMatching(/is not trusted\nhint: .*jouet trust/),
      });
    }
    expect(await me.joue("test")).toMatchObject({
      stdout: expect.not.stringContaining("ok   theirs"),
      stderr: expect.stringContaining("not tested"),
    });

    expect((await me.jouet("trust")).code).toBe(4);
    expect((await me.joue("theirs")).code).toBe(4);
    expect((await me.jouet("trust", "--yes")).stdout).toContain("(repo:trusted)");
    expect(await me.said("theirs", { cwd: join(me.cwd, ".jouet") })).toBe("ran\n");
  });

  test.each(["theirs.luau", "another.luau", "fixtures/a.json"])(
    "need trusting again when %s changes, and not when it changes back",
    async (file) => {
      const me = await setUp();
      me.commit("theirs.luau", saying("ran"));
      await me.jouet("trust", "--yes");
      const changed = me.commit(file, saying("changed"));
      expect(await me.joue("theirs")).toMatchObject({
        code: 4,
        stderr: expect.stringContaining("has changed since you trusted it"),
      });
      expect((await me.jouet("trust", "--list", "--json")).json.here).toMatchObject([{ state: "changed" }]);
      rmSync(changed);
      me.commit("theirs.luau", saying("ran"));
      expect(await me.said("theirs")).toBe("ran\n");
    },
  );

  test("are trusted in one place, and until untrust", async () => {
    const me = await setUp();
    me.commit("theirs.luau", saying("ran"));
    await me.jouet("trust", "--yes");
    cpSync(me.cwd, join(me.home, "clone"), { recursive: true });
    expect((await me.joue("theirs", { cwd: join(me.home, "clone") })).code).toBe(4);
    expect((await me.jouet("untrust", "--json")).json).toEqual({ dir: join(me.cwd, ".jouet"), trusted: false });
    expect((await me.joue("theirs")).code).toBe(4);
  });

  test("are not trusted by a damaged store, which trusting mends", async () => {
    const me = await setUp();
    me.commit("theirs.luau", saying("ran"));
    write(join(me.home, ".local/state/jouet/trusted.json"), "{ nope");
    expect((await me.joue("theirs")).code).toBe(4);
    await me.jouet("trust", "--yes");
    expect(await me.said("theirs")).toBe("ran\n");
  });

  test("cannot be trusted or untrusted where there are none", async () => {
    const me = await setUp();
    expect([(await me.jouet("trust", "--yes")).code, (await me.jouet("untrust")).code]).toEqual([3, 3]);
  });
});
