import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isRunning, pidIn } from "../mise/processes.ts";
import { routine, TOKEN, write } from "../support/cli.ts";
import { commented, commitAll, LAND, pullRequest, runner, SCHEDULE, sampleProject } from "./runner.ts";

const says = (text) => routine(`print("${text}")`);

/** A project whose test task is this script. */
const project = (folder, script) => {
  write(join(folder, "package.json"), { scripts: { test: "node task.cjs" } });
  write(join(folder, "task.cjs"), `const fs = require("node:fs");\n${script}`);
};
const LEAVES_A_MARK = `fs.writeFileSync("ran", "")`;

describe("where routines come from", () => {
  const edited = async () => {
    const made = await runner();
    made.publish("greet", says("from the default branch"));
    write(join(made.workspace, ".jouet/routines/greet.luau"), says("from the workspace"));
    return {
      ...made,
      pr: made.greenPr({ fork: "mona/widgets", files: { ".jouet/routines/greet.luau": says("from the PR") } }),
    };
  };

  test.each(["pull_request", "push", "merge_group", "release", "workflow_dispatch"])(
    "on %s, the checkout",
    async (name) => {
      const { step, pr, sim } = await edited();
      expect((await step(pullRequest(pr, name), { routine: "greet" })).outputs.text).toBe("from the workspace");
      expect(sim.requests).toEqual([]);
    },
  );

  test.each(["pull_request_target", "pull_request_review", "workflow_run", "issue_comment", "schedule", "yet_unknown"])(
    "on %s, the default branch, whatever is checked out",
    async (name) => {
      const { step, pr } = await edited();
      const { outputs } = await step(pullRequest(pr, name), { routine: "greet" }, { env: { GITHUB_SHA: pr.sha } });
      expect(outputs.text).toBe("from the default branch");
    },
  );

  test("a routine that only a fork's checkout has is neither run nor called", async () => {
    const { step, pr, workspace, publish } = await edited();
    write(join(workspace, ".jouet/routines/extra.luau"), says("from the fork"));
    publish("caller", routine(`joue.call("extra", {})`));
    const named = await step(pullRequest(pr, "pull_request_target"), { routine: "extra" });
    expect(named.log).toContain("no routine `extra`; on pull_request_target, routines come from the default branch");
    const called = await step(pullRequest(pr, "pull_request_target"), { routine: "caller" });
    expect(called.log).toContain("no routine `extra`");
    expect([named.code, called.code]).toEqual([1, 1]);
  });

  test("with no checkout, the event's commit through the API, however the file was saved", async () => {
    const { step, publish } = await runner();
    publish("greet", says("from the default branch"));
    const { sha } = publish("greet", `\ufeff${says("from the branch").replaceAll("\n", "\r\n")}`, { branch: "try" });
    const { outputs } = await step({ name: "workflow_dispatch" }, { routine: "greet" }, { env: { GITHUB_SHA: sha } });
    expect(outputs.text).toBe("from the branch");
  });

  test("a repository's routine cannot take a built-in's name", async () => {
    const { step, workspace, greenPr } = await runner();
    write(join(workspace, ".jouet/routines/sweep.luau"), says("swept aside"));
    expect((await step(pullRequest(greenPr()), { routine: "sweep" })).outputs.text).toMatch(/^0 unresolved threads/);
  });

  test("OWNER/REPO/NAME@REF runs another repository's, which calls its own neighbours at that ref", async () => {
    const { step, sim, publish } = await runner();
    const shared = sim.repo("acme/chores");
    const outer = routine(`print(joue.call("inner", {}).from, github.repo().repo)`, { capabilities: "github.read" });
    shared.writeFile(".jouet/routines/outer.luau", outer, { branch: "release/1" });
    shared.writeFile(".jouet/routines/inner.luau", routine(`return { from = "pinned" }`), { branch: "release/1" });
    shared.writeFile(".jouet/routines/inner.luau", routine(`return { from = "newest" }`));
    publish("inner", routine(`return { from = "ours" }`));
    expect((await step(SCHEDULE, { routine: "acme/chores/outer@release/1" })).outputs.text).toMatch(
      /^pinned\sacme\/widgets$/,
    );
    const missing = await step(SCHEDULE, { routine: "acme/chores/outer@main" });
    expect(missing.log).toContain("no routine `outer` in .jouet/routines of acme/chores at main");
  });

  test.each(["acme/chores/outer", "outer@v1", "../../outer@v1", "./local.luau"])(
    "%s is refused unasked",
    async (name) => {
      const { step, sim } = await runner();
      const { code, outputs } = await step(SCHEDULE, { routine: name });
      expect([code, outputs.status, sim.requests]).toEqual([1, "usage", []]);
    },
  );

  test("`test` runs the examples, with their fixtures, and fails for one that does not hold", async () => {
    const { step, repo, publish, sim } = await runner();
    const examples = `{ { fixture = "fixtures/now.json", output = "push" } }`;
    repo.writeFile(".jouet/routines/fixtures/now.json", JSON.stringify({ event: { name: "push" } }));
    publish("right", routine("print(joue.event.name)", { examples }));
    publish("wrong", routine(`print("pull")`, { examples }));
    const all = await step(SCHEDULE, { routine: "test" });
    expect(all.code).toBe(1);
    expect(all.summary).toMatch(/ok +right: .*FAIL wrong: /);
    expect(all.commands).toMatchObject([{ name: "error", message: expect.stringContaining("FAIL wrong") }]);
    expect((await step(SCHEDULE, { routine: "test", args: "right" })).code).toBe(0);
    expect((await step(SCHEDULE, { routine: "test", args: "right wrong" })).outputs.status).toBe("usage");
    expect(sim.writes).toEqual([]);
  });
});

describe("the project's code", () => {
  const checkedOut = async () => {
    const made = await runner();
    project(made.workspace, LEAVES_A_MARK);
    return { ...made, sha: commitAll(made.workspace), hasRun: () => existsSync(join(made.workspace, "ran")) };
  };

  test("is refused on pull_request_target when the workspace holds a fork's head", async () => {
    const { step, greenPr, sha, hasRun } = await checkedOut();
    const { code, outputs, commands } = await step(
      pullRequest(greenPr({ fork: "mona/widgets", sha }), "pull_request_target"),
    );
    expect([code, outputs.status, hasRun()]).toEqual([1, "precondition", false]);
    expect(commands[0].message).toContain(`is at ${sha.slice(0, 10)}, which is on no branch of acme/widgets`);
  });

  test("is refused when the fork is checked out in the working-directory of a trusted workspace", async () => {
    const { step, greenPr, repo, sha, workspace } = await checkedOut();
    repo.commit({ sha });
    project(join(workspace, "pr"), `${LEAVES_A_MARK} // edited`);
    const pr = greenPr({ fork: "mona/widgets", sha: commitAll(join(workspace, "pr")) });
    const { outputs } = await step(pullRequest(pr, "pull_request_target"), { "working-directory": "pr" });
    expect([outputs.status, existsSync(join(workspace, "pr/ran"))]).toEqual(["precondition", false]);
  });

  test("is refused when the workspace is no checkout, or GitHub will not say whose it is", async () => {
    const { step, workspace, repo, sim } = await runner();
    project(workspace, LEAVES_A_MARK);
    expect((await step(SCHEDULE)).log).toContain("the workspace holds no checkout");
    repo.commit({ sha: commitAll(workspace) });
    sim.fault({ times: 20, respond: { status: 403 } });
    expect((await step(SCHEDULE)).code).toBe(1);
    expect(existsSync(join(workspace, "ran"))).toBe(false);
  });

  test.each([
    ["the tip of one of the repository's branches", (repo, sha) => repo.commit({ branch: "nightly", sha })],
    ["a commit that the default branch has since left behind", (repo, sha) => [repo.commit({ sha }), repo.commit()]],
  ])("runs from %s", async (_where, arrange) => {
    const { step, repo, sha, hasRun } = await checkedOut();
    arrange(repo, sha);
    expect([(await step(SCHEDULE)).code, hasRun()]).toEqual([0, true]);
  });

  test("runs in the working-directory, whose routines come before the workspace's", async () => {
    const { step, workspace } = await runner();
    sampleProject("failing", workspace);
    sampleProject("passing", join(workspace, "packages/my app"));
    for (const name of ["both", "outer"]) write(join(workspace, `.jouet/routines/${name}.luau`), says("outer"));
    write(join(workspace, "packages/my app/.jouet/routines/both.luau"), says("inner"));
    const inside = (inputs) => step({ name: "release" }, { "working-directory": "packages/my app", ...inputs });
    expect((await inside()).code).toBe(0);
    expect((await inside({ routine: "both" })).outputs.text).toBe("inner");
    expect((await inside({ routine: "outer" })).outputs.text).toBe("outer");
    for (const given of ["nowhere", "package.json"])
      expect((await inside({ "working-directory": given })).log).toContain(`${given} is not a folder`);
  });

  test("has the token in no variable, and nor has a routine", async () => {
    const { step, workspace, greenPr } = await runner();
    project(workspace, `fs.writeFileSync("env.json", JSON.stringify(process.env))`);
    const secrets = {
      GH_TOKEN: "another-token",
      ACTIONS_RUNTIME_TOKEN: "runtime-secret",
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "oidc-secret",
    };
    const env = { ...secrets, GITHUB_TOKEN: TOKEN, CLONE_URL: `https://x:${TOKEN}@127.0.0.1/`, KEPT: "yes" };
    const event = pullRequest(greenPr());
    const tests = await step(event, {}, { env });
    const seen = readFileSync(join(workspace, "env.json"), "utf8");
    expect(JSON.parse(seen)).toMatchObject({ KEPT: "yes", CI: "true" });
    for (const secret of [TOKEN, ...Object.values(secrets)]) expect(seen + JSON.stringify(tests)).not.toContain(secret);

    const usage = ["INPUT_TOKEN", "GITHUB_TOKEN", "KEPT"].map((name, at) => `flag "--v${at} <V>" env="${name}"`);
    write(join(workspace, ".jouet/routines/peek.luau"), routine("return args", { usage }));
    expect((await step(event, { routine: "peek" }, { env })).outputs.json).toBe(`{"v2":"yes"}`);
  });

  test.each(["SIGINT", "SIGTERM"])("ends with its children when the job is cancelled by %s", async (signal) => {
    const { step, workspace } = await runner();
    const lingers = `fs.writeFileSync("pid", String(process.pid)); setTimeout(() => {}, 60000)`;
    project(workspace, `require("node:child_process").spawnSync(process.execPath, ["-e", ${JSON.stringify(lingers)}])`);
    const running = step({ name: "release" });
    const pid = await pidIn(join(workspace, "pid"));
    running.child.kill(signal);
    const { code, outputs } = await running;
    expect([code, outputs["exit-code"], outputs.status, isRunning(pid)]).toEqual([1, "130", "interrupted", false]);
  });
});

describe("writing", () => {
  test("a cancelled land stops waiting and merges nothing", async () => {
    const { step, repo, sim } = await runner();
    const pr = repo.openPr();
    pr.check("test", "in_progress");
    const running = step(pullRequest(pr), LAND);
    await expect.poll(() => running.output.stdout, { timeout: 30_000 }).toContain("waiting for CI");
    running.child.kill("SIGINT");
    expect([(await running).outputs.status, sim.writes]).toEqual(["interrupted", []]);
  });

  test("a comment from someone with write access lands the PR", async () => {
    const { step, greenPr, sim } = await runner();
    await step(commented(greenPr({ fork: "mona/widgets" }), "maintainer"), LAND);
    expect(sim.merges).toHaveLength(1);
  });

  test.each([
    ["a stranger's", "mona", "created", "which mona does not have"],
    ["a triager's", "helper", "created", "which helper does not have"],
    ["a deleted", "maintainer", "deleted", "a comment that was deleted"],
  ])("%s comment gives no routine --yes", async (_whose, login, action, message) => {
    const { step, greenPr, sim, repo, publish } = await runner();
    repo.collaborator("helper", "triage");
    publish(
      "close",
      routine(`github.request("PATCH", "/repos/acme/widgets/issues/1", { state = "closed" })`, {
        capabilities: "github.write",
      }),
    );
    const event = commented(greenPr(), login, action);
    for (const name of ["land", "close"]) {
      const { code, log } = await step(event, { routine: name, args: "--yes" });
      expect([code, log]).toEqual([1, expect.stringContaining(message)]);
    }
    expect(sim.writes).toEqual([]);
  });

  test("a fork's read-only token is tried once, and the trigger that works is named", async () => {
    const { step, greenPr, sim } = await runner();
    sim.token(TOKEN, { kind: "installation", permissions: { contents: "read", pull_requests: "read" } });
    const event = pullRequest(greenPr({ fork: "mona/widgets" }));
    const { code, commands, summary } = await step(event, LAND);
    const advice = "a fork's PR gets a read-only token; run it on workflow_run";
    expect([code, sim.writes.map(({ status }) => status)]).toEqual([1, [403]]);
    expect(commands.at(-1)).toMatchObject({ name: "error", message: expect.stringContaining(advice) });
    expect(summary.split("<details")[0]).toContain("gets a read-only token");
    expect(summary).not.toContain("✅ <strong>");
    const reading = await step(event, { routine: "pr-next" });
    expect([reading.code, reading.summary]).toEqual([0, expect.stringContaining("Checks pass (1/1)")]);
  });

  test("a merge by GITHUB_TOKEN is said to start no workflow, and an App's is not", async () => {
    const { step, greenPr, sim } = await runner();
    const pr = greenPr();
    const { outputs, summary, commands } = await step(pullRequest(pr), LAND);
    expect(outputs["merge-commit"]).toBe(pr.merged.commit.sha);
    expect(summary).toContain("starts no workflow");
    expect(commands).toMatchObject([{ name: "notice" }]);

    sim.token("app-token", { kind: "installation", login: "lander[bot]" });
    const byApp = await step(pullRequest(greenPr()), { ...LAND, token: "app-token" });
    expect([sim.writes[1].token, byApp.commands]).toEqual(["app-token", []]);
    expect(byApp.summary).not.toContain("starts no workflow");
  });

  test("the bundle goes through the proxy that the variables name, unless NO_PROXY says not to", async () => {
    const [direct, proxy] = [await runner(), await runner()];
    const event = pullRequest(direct.greenPr({ title: "Direct" }));
    proxy.greenPr({ title: "Proxied" });
    const title = async (env) =>
      JSON.parse((await direct.step(event, { routine: "pr-next" }, { env })).outputs.json).prs[0].title;
    expect(await title({ HTTP_PROXY: proxy.url })).toBe("Proxied");
    expect(direct.sim.requests).toEqual([]);
    expect(await title({ HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.1" })).toBe("Direct");
  });
});
