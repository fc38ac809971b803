import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_REPO } from "../../runtime/base/project.ts";
import { git } from "../action/runner.ts";
import { ROOT, scratch, start, write } from "../support/cli.ts";
import { copyOfSource, RELEASE_SCRIPT } from "./source.ts";
import { bareOrigin, MANIFEST, NPM_TOKEN, standInRegistry } from "./stand-ins.ts";

const TSX = join(ROOT, "node_modules/tsx/dist/loader.mjs");

/** `attempt(commit)` is the publishing job: a fresh clone, a build that differs each time, and nothing installed. */
const project = async () => {
  const source = copyOfSource(scratch(), RELEASE_SCRIPT);
  const [origin, registry] = [bareOrigin(source), await standInRegistry()];
  let builds = 0;
  const raise = (version, fields = {}) => {
    write(join(source, "runtime/base/version.ts"), `export const VERSION = "${version}";`);
    write(join(source, "package.json"), { ...MANIFEST, version, ...fields });
    git(source, "commit", "--all", "--allow-empty", "--message=Raise the version");
    git(source, "push", origin.path, "main");
    return origin.at("main");
  };
  const attempt = (commit, env = {}) => {
    const cwd = scratch();
    git(cwd, "clone", "--config", "user.name=Test", "--config", "user.email=test@example.com", origin.path, ".");
    git(cwd, "checkout", commit);
    builds++;
    for (const name of ["action.cjs", "action/main.cjs", "library.cjs"])
      write(join(cwd, "dist", name), `// build ${builds}`);
    return start(process.execPath, ["--import", TSX, "scripts/release.ts", "--publish"], {
      cwd,
      env: {
        PATH: `${registry.bin}${delimiter}${process.env.PATH}`,
        HOME: scratch(),
        GITHUB_REPOSITORY: PROJECT_REPO,
        NODE_AUTH_TOKEN: NPM_TOKEN,
        ...env,
      },
    });
  };
  return { origin, registry, raise, attempt };
};

const failure = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });

test("a release that fails at each step in turn is finished by running it again, with the first build", async () => {
  const { origin, registry, raise, attempt } = await project();
  const commit = raise("7.0.0");

  registry.refusals.PUT = 503;
  expect(await attempt(commit)).toMatchObject(failure(/release: .*npm publish/));
  expect(origin.tags()).toEqual(["v7.0.0"]);

  delete registry.refusals.PUT;
  origin.refuse("refs/tags/v7");
  expect(await attempt(commit)).toMatchObject(failure(/release: .*git push/));
  expect([origin.tags(), registry.tarballs.length]).toEqual([["v7.0.0"], 1]);

  origin.refuse();
  expect(await attempt(commit)).toMatchObject({ code: 0 });
  expect(registry.publishCalls()).toHaveLength(2);
  expect(registry.packument.versions["7.0.0"].gitHead).toBe(origin.at("v7"));
  expect(git(origin.path, "show", "v7:dist/action.cjs")).toBe("// build 1");
  const packed = await start("tar", ["-xzO", "package/dist/library.cjs"], { input: registry.tarballs[0] });
  expect(packed.stdout).toBe("// build 1");
  expect((await start("tar", ["-tz"], { input: registry.tarballs[0] })).stdout).not.toContain("dist/action");
});

test("an older release that is finished late, and a pre-release, take neither the major tag nor `latest`", async () => {
  const { origin, registry, raise, attempt } = await project();
  for (const commit of [raise("7.9.0"), raise("7.10.0"), raise("7.11.0-rc.1")].reverse())
    expect(await attempt(commit)).toMatchObject({ code: 0 });
  expect(registry.packument["dist-tags"]).toEqual({ latest: "7.10.0", previous: "7.9.0", next: "7.11.0-rc.1" });
  expect(origin.at("v7")).toBe(origin.at("v7.10.0"));
});

test("nothing is pushed from a fork that kept the name, for a version that is taken, or without the registry", async () => {
  const { origin, registry, raise, attempt } = await project();
  const commit = raise("7.0.0");
  expect(await attempt(commit, { GITHUB_REPOSITORY: "someone/fork" })).toMatchObject(
    failure(/this is someone\/fork, but package.json's "repository" says/),
  );
  registry.packument.versions["7.0.0"] = { name: MANIFEST.name, version: "7.0.0", gitHead: commit };
  registry.packument["dist-tags"].latest = "7.0.0";
  expect(await attempt(commit)).toMatchObject(failure(/already has .*@7.0.0, and not from this release/));
  registry.refusals.GET = 503;
  expect(await attempt(commit)).toMatchObject(failure(/cannot ask the registry/));
  expect([origin.tags(), registry.publishCalls()]).toEqual([[], []]);
});

test("a fork that names itself and marks the package private releases the Action alone", async () => {
  const { origin, registry, raise, attempt } = await project();
  const repository = { type: "git", url: "git+https://github.com/someone/fork.git" };
  const commit = raise("7.0.0", { private: true, repository });
  expect(await attempt(commit, { GITHUB_REPOSITORY: "someone/fork" })).toMatchObject({ code: 0 });
  expect([origin.tags(), registry.publishCalls()]).toEqual([["v7", "v7.0.0"], []]);
});
