import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { author, READ } from "../routine/setup.ts";
import { write } from "../support/cli.ts";

const WEBHOOKS = createRequire(import.meta.url)("@octokit/webhooks-examples");
const repository = { full_name: "acme/widgets" };
const SHOW = "local e = joue.event print(e.kind, e.name, e.action, e.repo, e.pr, e.payload.mark)";

test("by hand there is no event", async () => {
  expect((await (await author()).run("print(joue.event)")).stdout).toBe("nil\n");
});

test.each(["pull_request", "pull_request_review", "issue_comment", "issues", "check_run", "push", "status", "release"])(
  "GitHub's %s payload is known by its shape",
  async (name) => {
    const [payload] = WEBHOOKS.find((webhook) => webhook.name === name).examples;
    const me = await author();
    me.sim.repo(payload.repository.full_name);
    const { stdout } = await me.run("print(joue.event.name)", {}, "--event", "-", { input: JSON.stringify(payload) });
    expect(stdout).toBe(`${name}\n`);
  },
);

test("the event's PR and repository are the current ones", async () => {
  const me = await author();
  me.env.GH_REPO = "acme/other";
  me.repo.openPr({ title: "Gears" });
  const payload = { action: "labeled", pull_request: { number: 1 }, repository, mark: "x" };
  const path = write(join(me.cwd, "event.json"), `\ufeff${JSON.stringify(payload)}\r\n`);
  const { stdout } = await me.run(
    `${SHOW} print(github.prs().prs[1].title, github.repo().repo)`,
    READ,
    "--event",
    path,
  );
  expect(stdout).toBe("github\tpull_request\tlabeled\tacme/widgets\t1\tx\nGears\tacme/widgets\n");
});

test("an event about two PRs runs the routine for each, and the worst code wins", async () => {
  const payload = { check_suite: { pull_requests: [{ number: 1 }, { number: 2 }] }, repository };
  const body = "print(joue.event.pr) return nil, if joue.event.pr == 1 then 10 else 20";
  const run = await (await author()).run(body, {}, "--event", "-", { input: JSON.stringify(payload) });
  expect(run).toMatchObject({ code: 10, stdout: "1\n2\n" });
});

test("a payload of no known shape takes its name from GITHUB_EVENT_NAME", async () => {
  const me = await author();
  write(join(me.cwd, "event.json"), { repository });
  expect(await me.run(SHOW, {}, "--event", "event.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("GITHUB_EVENT_NAME"),
  });
  expect((await me.joue("mine", "--event", "event.json", { env: { GITHUB_EVENT_NAME: "fork" } })).stdout).toMatch(
    /^github\tfork\t/,
  );
});

test.each([
  ["{\n  nope", 2, "event.json:2:3: not JSON: invalid symbol"],
  ["[]", 2, "event.json must hold a webhook's payload, which is a JSON object"],
  [
    '{"issue":{},"repository":{"full_name":7}}',
    2,
    "event.json at $.repository.full_name: expected string, received number",
  ],
  ['{"pull_request":{"number":"7"}}', 2, "event.json at $.pull_request.number: expected number, received string"],
  [undefined, 3, "no file event.json"],
])("the payload %j is refused", async (text, code, message) => {
  const me = await author();
  if (text) write(join(me.cwd, "event.json"), text);
  expect(await me.run(SHOW, {}, "--event", "event.json")).toMatchObject({
    code,
    stdout: "",
    stderr: `jouet: ${message}\n`,
  });
});
