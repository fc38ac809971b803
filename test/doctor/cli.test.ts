import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { write } from "../support/cli.ts";
import {
  CI_PATH,
  CLASSIC_TOKEN,
  ciWorkflow,
  healthyUser,
  LAND_PATH,
  landWorkflow,
  nonReads,
  PERMISSIONS,
} from "./setup.ts";

const AUTOMATIONS = ".jouet/automations.toml";

test("a healthy set-up passes, and nothing is written", async () => {
  const { jouet, doctor, sim, repo } = await healthyUser();
  repo.writeFile(AUTOMATIONS, '[automation.sweep]\nroutine = "sweep"\non = { every = "1h" }\n');
  const { code, stdout, stderr } = await jouet("doctor");
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /^ok {7}token: GitHub knows a classic personal access token as maintainer\n.*\n\n0 failures, 0 warnings\n$/s,
  );
  const names = [
    "token",
    "repository",
    "quota",
    "queries",
    "rules",
    "required-checks",
    "merge-methods",
    "workflows",
    "automations",
  ];
  expect((await doctor()).checks).toEqual(names.map((name) => ({ name, status: "ok", message: expect.any(String) })));
  expect([nonReads(sim), sim.writes]).toEqual([[], []]);
});

/** Each breaks a healthy set-up in one way, and gives the line that must name the cause and the fix. */
const BROKEN = {
  "no token": [
    ({ env }) => delete env.JOUET_GITHUB_TOKEN,
    /^failure token: no GitHub token found => set GH_TOKEN, or run `gh auth login/,
  ],
  "a rejected token": [
    ({ sim }) => sim.rejectToken(CLASSIC_TOKEN),
    /^failure token: GitHub rejected the token from JOUET_GITHUB_TOKEN => set GH_TOKEN/,
  ],
  "a repository that is not found": [
    ({ env }) => Object.assign(env, { GH_REPO: "acme/wigdets" }),
    /^failure repository: acme\/wigdets was not found.* => check the name/,
  ],
  "no repository": [({ env }) => delete env.GH_REPO, /^failure repository: there is no GitHub remote here => .*--repo/],
  "an archived repository": [
    ({ repo }) => Object.assign(repo, { archived: true }),
    /^failure repository: acme\/widgets is archived.* => unarchive it/,
  ],
  "a fine-grained token in a private repository": [
    ({ env, repo }) => {
      repo.private = true;
      env.JOUET_GITHUB_TOKEN = `github_pat_${"x".repeat(40)}`;
    },
    /^failure token: a fine-grained token cannot be given the Checks permission.* => use .*a classic token/,
  ],
  "a classic token without the repo scope": [
    ({ sim }) => sim.token(CLASSIC_TOKEN, { scopes: ["workflow"] }),
    /^failure token: the token lacks the `repo` scope.* => give the token the `repo` scope/,
  ],
  "the token of someone who can only read": [
    ({ repo }) => repo.collaborator("maintainer", "read"),
    /^failure token: maintainer has no write access to acme\/widgets.* => ask an admin/,
  ],
  "an App's token that cannot read checks": [
    ({ sim, env }) => {
      env.JOUET_GITHUB_TOKEN = `ghs_${"x".repeat(36)}`;
      sim.token(env.JOUET_GITHUB_TOKEN, { login: "lander[bot]", permissions: { checks: "none" } });
    },
    /^failure queries: the token lacks `checks: read`.* => give the token `checks: read`/,
  ],
  "a quota that is used up": [
    ({ sim }) => sim.token(CLASSIC_TOKEN, { rateLimit: 3 }),
    /^failure quota: GitHub rate limit exhausted; it resets in .* => wait/,
  ],
  "a landing workflow that waits for a renamed CI workflow": [
    ({ repo }) => repo.writeFile(CI_PATH, ciWorkflow({ name: "Tests" })),
    /^failure workflows: .*land.yml waits for the workflow `CI`, and no workflow has that name.* => .*name `Tests`/,
  ],
  "pull_request_target in a public repository": [
    ({ repo }) => repo.writeFile(LAND_PATH, landWorkflow({ on: "pull_request_target" })),
    /^failure workflows: .*land.yml runs on `pull_request_target`, which GitHub blocks.* => use `pull_request`, and `workflow_run`/,
  ],
  "a landing job that cannot write": [
    ({ repo }) => repo.writeFile(LAND_PATH, landWorkflow({ permissions: { ...PERMISSIONS, contents: "read" } })),
    /^failure workflows: job `land` of .*land.yml lacks `contents: write` => add `contents: write` to its `permissions`/,
  ],
  "a landing workflow that GitHub disabled": [
    ({ repo }) => repo.disabledWorkflows.add(LAND_PATH),
    /^failure workflows: .*land.yml is disabled.* => gh workflow enable land.yml/,
  ],
  "a landing workflow that is not YAML": [
    ({ repo }) => repo.writeFile(LAND_PATH, `${landWorkflow()}\tsteps: [`),
    /^failure workflows: .*land.yml is not a valid workflow: .*line \d+.* => correct the file/,
  ],
  "a step with a misspelt routine": [
    ({ repo }) => repo.writeFile(LAND_PATH, landWorkflow({ inputs: { routine: "lnad" } })),
    /^failure workflows: job `land` of .*: no routine `lnad` => did you mean `land`\?/,
  ],
  "a step with a misspelt flag": [
    ({ repo }) => repo.writeFile(LAND_PATH, landWorkflow({ inputs: { args: "--yes --lable automerge" } })),
    /^failure workflows: job `land` of .*--lable.* => did you mean --label\?/,
  ],
  "GITHUB_TOKEN with a merge queue": [
    ({ repo }) => repo.ruleset("main", { mergeQueue: true }),
    /^failure workflows: .*GITHUB_TOKEN, which starts no `merge_group` workflow.* => set the step's `token` to a GitHub App's/,
  ],
  "GITHUB_TOKEN with --update": [
    ({ repo }) => repo.writeFile(LAND_PATH, landWorkflow({ inputs: { args: "--yes --update" } })),
    /^failure workflows: .*has --update and GITHUB_TOKEN.* => set the step's `token`/,
  ],
  "a merge method that the repository forbids": [
    ({ repo }) => Object.assign(repo.settings, { methods: ["rebase"] }),
    /^failure merge-methods: job `land` of .* merges by squash, but main allows only rebase => give it `--method rebase`/,
  ],
  "the landing job as a required check": [
    ({ repo }) => repo.ruleset("main", { checks: ["land"] }),
    /^failure required-checks: `land` is a required check, and it is what lands PRs.* => take `land` off the required checks/,
  ],
  "a required check that nothing produces": [
    ({ repo }) => repo.ruleset("main", { checks: ["build"] }),
    /^failure required-checks: no workflow produces the required check `build`.* => take it out of the rules of main/,
  ],
  "a repository's automation with a missing routine": [
    ({ repo }) => repo.writeFile(AUTOMATIONS, '[automation.tidy]\nroutine = "swep"\n'),
    /^failure automations: automation `acme\/widgets\/tidy` \(.jouet\/automations.toml:1\): no routine `swep` => did you mean `sweep`\?/,
  ],
  "an operator's automation with a missing flag": [
    ({ home }) =>
      write(
        join(home, ".config/jouet/automations.toml"),
        '[automation.merge]\nroutine = "land"\nargs = "--yes --metod merge"\n',
      ),
    /^failure automations: automation `merge` \(.*automations.toml:1\): .*--metod.* => did you mean --method\?/,
  ],
};

describe("it names the cause and the fix, exits 1, and writes nothing", () => {
  test.each(Object.entries(BROKEN))("%s", async (_name, [breakIt, line]) => {
    const me = await healthyUser();
    breakIt(me);
    const { code, problems } = await me.doctor();
    expect(problems).toContainEqual(expect.stringMatching(line));
    expect([code, nonReads(me.sim), me.sim.writes]).toEqual([1, [], []]);
  });
});

test("a GitHub that cannot be reached is exit 5, with one line that says so", async () => {
  const { doctor, sim } = await healthyUser();
  sim.fault({ respond: "drop", times: 100 });
  expect(await doctor()).toMatchObject({
    code: 5,
    checks: [
      {
        name: "connection",
        status: "failure",
        message: expect.stringContaining("cannot reach GitHub"),
        fix: expect.any(String),
      },
    ],
  });
});

test("a failure's fix is on the line below it", async () => {
  const { jouet, repo } = await healthyUser();
  repo.disabledWorkflows.add(LAND_PATH);
  expect((await jouet("doctor")).stdout).toContain(
    `failure  workflows: ${LAND_PATH} is disabled, so no event starts it\n         fix: gh workflow enable land.yml\n\n1 failure, 0 warnings\n`,
  );
});

test("no secret is printed, though a file and GitHub's answer both hold one", async () => {
  const { jouet, sim, repo, env } = await healthyUser();
  const [token, password] = ["plain-token-with-no-known-prefix", "hunter2-hunter2"];
  Object.assign(env, { JOUET_GITHUB_TOKEN: token, DEPLOY_PASSWORD: password });
  repo.writeFile(LAND_PATH, landWorkflow({ inputs: { args: `--yes --method ${password}` } }));
  sim.fault({ when: { path: "/permission" }, times: 2, respond: { status: 400, body: { message: `bad ${token}` } } });
  for (const flags of [[], ["--json"]]) {
    const { stdout, stderr } = await jouet("doctor", ...flags);
    expect(stdout.match(/\[redacted\]/g)).toHaveLength(2);
    expect(stdout + stderr).not.toMatch(new RegExp(`${token}|${password}`));
  }
});

test("the checkout's files count for its own repository, and for no other", async () => {
  const { jouet, doctor, cwd, sim } = await healthyUser();
  write(join(cwd, LAND_PATH), landWorkflow({ inputs: { routine: "lnad" } }));
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^warning workflows: .*land.yml was checked as this checkout has it/),
    expect.stringMatching(/^failure workflows: .*no routine `lnad`/),
  ]);
  sim.repo("acme/gears");
  expect(await jouet("doctor", "--repo", "acme/gears")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no workflow uses the Action"),
  });
});

test("the operator's automations are checked even with no token", async () => {
  const { doctor, home, env } = await healthyUser();
  delete env.JOUET_GITHUB_TOKEN;
  write(join(home, ".config/jouet/automations.toml"), '[automation.merge]\nrutine = "land"\n');
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure token: no GitHub token/),
    expect.stringMatching(/^failure automations: .*automations.toml:2: unknown key `rutine`; did you mean `routine`/),
  ]);
});

test("an operator's automation is held to the merge methods only of a repository that it is for", async () => {
  const { doctor, home, repo } = await healthyUser();
  repo.settings.methods = ["squash"];
  const automation = (name, repos) =>
    `[automation.${name}]\nroutine = "land"\nargs = "--yes --method merge"\nrepo = "${repos}"\n`;
  write(
    join(home, ".config/jouet/automations.toml"),
    automation("here", "acme/*") + automation("elsewhere", "other/*"),
  );
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure merge-methods: automation `here` .* merges by merge/),
  ]);
});
