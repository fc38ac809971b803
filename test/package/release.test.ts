import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { VERSION } from "../../runtime/base/version.ts";
import { runAct } from "../action/act.ts";
import { commitAll, git, METADATA, pullRequest, runner, sampleProject } from "../action/runner.ts";
import { ROOT, scratch, start, write } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { copyOfSource, RELEASE_SCRIPT } from "./source.ts";

const MAJOR = `v${VERSION.split(".")[0]}`;

const maintainer = (paths) => {
  const folder = copyOfSource(scratch(), paths);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
};

describe("the release script", () => {
  const built = () => {
    const folder = maintainer(RELEASE_SCRIPT);
    cpSync(join(ROOT, "dist"), join(folder, "dist"), { recursive: true });
    const release = (version) => {
      if (version) {
        write(join(folder, "runtime/base/version.ts"), `export const VERSION = "${version}";`);
        git(folder, "commit", "--all", "--message=Raise the version");
      }
      return start(process.execPath, ["--import", "tsx", "scripts/release.ts"], { cwd: folder });
    };
    return { folder, release, at: (ref) => git(folder, "rev-parse", ref) };
  };

  test("tags HEAD plus dist, leaves the branch alone, and prints refs that can be pushed", async () => {
    const { folder, release, at } = built();
    const origin = scratch();
    git(origin, "init", "--bare");
    for (const version of ["7.9.0", "7.10.0"]) {
      const { stdout } = await release(version);
      git(folder, "push", "--atomic", origin, ...stdout.trim().split("\n"));
      expect([git(origin, "rev-parse", "v7"), at("v7^")]).toEqual([at(`v${version}`), at("main")]);
    }
    const added = git(folder, "diff", "--name-only", "main", "v7").split("\n");
    expect(added).toEqual(expect.arrayContaining(["dist/action.cjs", "dist/action/THIRD-PARTY-NOTICES.txt"]));
    expect(added.filter((path) => !path.startsWith("dist/"))).toEqual([]);
    expect(git(folder, "status", "--porcelain")).toBe("");
  });

  test("moves the major tag neither to a pre-release nor back", async () => {
    const { release, at } = built();
    await release("7.1.0");
    for (const version of ["7.2.0-rc.1", "7.0.1"])
      expect((await release(version)).stdout).toBe(`refs/tags/v${version}\n`);
    expect(at("v7")).toBe(at("v7.1.0"));
  });

  test("refuses a version that is out, and changes that are not committed", async () => {
    const { folder, release } = built();
    await release("7.0.0");
    git(folder, "commit", "--allow-empty", "--message=Change something");
    expect(await release()).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/^release: v7.0.0 exists/),
    });
    write(join(folder, "runtime/base/version.ts"), `export const VERSION = "7.0.1";`);
    expect((await release()).stderr).toMatch(/^release: commit your changes first/);
    expect(git(folder, "tag")).toBe("v7\nv7.0.0");
  });
});

test("a checkout that was never built says so when it is used as an action", async () => {
  const folder = copyOfSource(scratch());
  expect(await start(process.execPath, [join(folder, METADATA.runs.main)], { env: {} })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`^::error::.* no dist/ folder.* such as @${MAJOR},.*\n$`)),
    stderr: "",
  });
});

needs("act")(
  "under act, a fresh release with no node_modules checks sample projects, and lands after a sibling job",
  async () => {
    const source = maintainer();
    expect((await start("npm", ["run", "-s", "release"], { cwd: source })).code).toBe(0);
    const released = join(scratch(), "action");
    git(source, "clone", "--branch", VERSION.includes("-") ? `v${VERSION}` : MAJOR, source, released);
    expect(existsSync(join(released, "node_modules"))).toBe(false);

    const { sim, url, repo, greenPr } = await runner();
    // act numbers every run 1.
    const pr = greenPr();
    const run = pr.workflowRun({ workflow: "Chores", id: 1 });
    const act = (steps, sample) => {
      const project = scratch();
      const copy = { run: `cp -R "${released}" action${sample ? ` && cp -R "${project}"/*.js* .` : ""}` };
      const jobs = { chores: { "runs-on": "ubuntu-latest", steps: [copy, ...steps] } };
      write(join(project, ".github/workflows/chores.yml"), stringify({ name: "Chores", on: "pull_request", jobs }));
      if (sample) sampleProject(sample, project);
      commitAll(project);
      return runAct({ project, url, repo, event: pullRequest(pr) });
    };
    run.job("chores", "in_progress");

    const passed = await act([{ uses: "./action" }], "passing");
    expect(passed.stdout + passed.stderr).toMatch(/tests passed: npm test.*open: ci 1\/1.*Job succeeded/s);
    const failed = await act([{ uses: "./action" }], "failing");
    expect(failed.stdout).toMatch(/expected a ratio of 3, got 20.*Job failed/s);
    expect([passed.code, failed.code, sim.writes]).toEqual([0, 1, []]);

    const sibling = run.job("build", "in_progress");
    const record = join(scratch(), "merge-commit");
    const landing = act([
      { id: "land", uses: "./action", with: { routine: "land", args: "--yes" } },
      { run: `printf %s "\${{ steps.land.outputs.merge-commit }}" > "${record}"` },
    ]);
    await expect
      .poll(() => landing.output.stdout, { timeout: 60_000 })
      .toContain("1 of 2 checks pending; waiting for CI");
    expect(sim.writes).toEqual([]);
    sibling.finish();
    expect(await landing).toMatchObject({ code: 0, stdout: expect.stringContaining("this workflow has other jobs") });
    expect(sim.merges).toMatchObject([{ sha: pr.sha }]);
    expect(readFileSync(record, "utf8")).toBe(pr.merged.commit.sha);
  },
  180_000,
);
