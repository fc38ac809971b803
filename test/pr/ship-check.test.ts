import { expect, test } from "vitest";
import { eventOf, withGreenPr } from "../land/setup.ts";

/** A host on which the project's tests have this result. */
const tested = (commit, result = {}) => {
  const answer = { ok: true, exit_code: 0, command: ["npm", "test"], log: "test.log", commits: [commit], ...result };
  return { interceptors: [async ({ primitive }, next) => (primitive.name === "mise.test" ? answer : next())] };
};

test("it says when the tests ran on another commit than the PR's head", async () => {
  const { pr, joue } = withGreenPr();
  const local = pr.sha;
  expect((await joue("ship-check", 1, tested(local))).text).not.toContain("not the PR's head");
  pr.push();
  const run = await joue("ship-check", 1, tested(local));
  expect(run.text).toContain(`ran on ${local.slice(0, 10)}, which is not the PR's head, ${pr.sha.slice(0, 10)}`);
});

test("a PR that needs attention is exit 1, and 20 after an event", async () => {
  const { pr, joue } = withGreenPr();
  pr.thread();
  expect(await joue("ship-check", 1, tested(pr.sha))).toMatchObject({ code: 1, json: { ok: false } });
  expect((await joue("ship-check", { ...tested(pr.sha), ...eventOf("pull_request") })).code).toBe(20);
});

test("a missing PR is exit 3 and an outage exit 5, with the tests still reported", async () => {
  const { pr, sim, joue } = withGreenPr();
  const json = { ok: false, tests: { ok: true } };
  expect(await joue("ship-check", 9, tested(pr.sha))).toMatchObject({ code: 3, json });
  sim.fault({ times: Infinity, respond: { status: 503 } });
  expect(await joue("ship-check", 1, tested(pr.sha))).toMatchObject({ code: 5, json });
});
