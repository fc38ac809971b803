import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { VERSION } from "../../runtime/base/version.ts";
import { ROOT, routine, scratch, start, TOKEN, user, write } from "../support/cli.ts";
import { copyOfSource } from "./source.ts";

const succeed = async (program, args, options) => {
  const { code, stdout, stderr } = await start(program, args, options);
  expect(code, `${program} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
};

/** With the machine's own settings, which name its registry. */
const npm = (cwd, ...args) => succeed("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd });

const gitUrl = () => `git+${pathToFileURL(copyOfSource(scratch()))}`;

const emptyProject = () => {
  const folder = scratch();
  write(join(folder, "package.json"), { private: true });
  return folder;
};

const expectCommandsWork = async (bin) => {
  const { repo, env, cwd } = await user();
  repo.openPr().check("test");
  const run = (program, ...args) => succeed(join(bin, program), args, { cwd, env });
  await run("joue", "new", "mine");
  expect(await run("joue", "test")).toMatch(/ok +land: .*ok +mine: .*all passed/s);
  expect(await run("joue", "pr-next", "acme/widgets#1")).toContain("#1 done ready_to_merge");
  expect(await run("jouet", "--version")).toContain(VERSION);
};

const expectLibraryWorks = async (cwd) => {
  const { repo, url, sim, env } = await user();
  repo.openPr().check("test");
  write(join(cwd, "routines/hello.luau"), routine(`print("hello")`));
  const options = JSON.stringify({ token: TOKEN, apiUrl: url, repo: "acme/widgets", pr: 1, routines: "routines" });
  const use = `Promise.all(["pr-next", "land", "hello"].map((name) => run(name, [], ${options})))
    .then((results) => console.log(JSON.stringify(results)));`;
  const scripts = {
    "use.mjs": `import { run } from "jouet-action";`,
    "use.cjs": `const { run } = require("jouet-action");`,
  };
  for (const [name, head] of Object.entries(scripts)) {
    expect(
      JSON.parse(await succeed(process.execPath, [write(join(cwd, name), head + use)], { cwd, env })),
    ).toMatchObject([
      { exitCode: 0, json: { prs: [{ action: "ready_to_merge" }] } },
      { exitCode: 4, planned: [expect.stringContaining("jouet pr land")] },
      { text: "hello\n" },
    ]);
  }
  expect(sim.writes).toEqual([]);

  const typed = `import { run, type RunResult } from "jouet-action";
    export const result: Promise<RunResult> = run("pr-next", [], { pr: 1 });
    // @ts-expect-error: a PR is a number
    run("pr-next", [], { pr: "1" });`;
  const files = ["typed.mts", "typed.cts"].map((name) => write(join(cwd, name), typed));
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  await succeed(process.execPath, [tsc, "--strict", "--noEmit", "--module", "nodenext", ...files], { cwd });
};

test("from `npm pack` in a fresh clone, it installs globally and as a dependency", async () => {
  const [packed, prefix, project] = [scratch(), scratch(), emptyProject()];
  await npm(copyOfSource(scratch()), "pack", "--pack-destination", packed);
  const tarball = join(packed, `jouet-action-${VERSION}.tgz`);
  await npm(prefix, "install", "--global", "--prefix", prefix, tarball);
  await expectCommandsWork(join(prefix, "bin"));
  await npm(project, "install", tarball);
  expect(readdirSync(join(project, "node_modules/jouet-action/dist"))).toContain("THIRD-PARTY-NOTICES.txt");
  await expectLibraryWorks(project);
});

test("from a git URL, it installs globally", async () => {
  const prefix = scratch();
  await npm(prefix, "install", "--global", "--prefix", prefix, "--install-links", gitUrl());
  await expectCommandsWork(join(prefix, "bin"));
});

test("from a git URL, it installs as a dependency", async () => {
  const project = emptyProject();
  await npm(project, "install", gitUrl());
  await expectCommandsWork(join(project, "node_modules/.bin"));
  await expectLibraryWorks(project);
});
