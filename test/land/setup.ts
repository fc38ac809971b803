import { expect } from "vitest";
import { session } from "../support/session.ts";

export const MERGE = { method: "PUT", path: "/merge" };
export const UPDATE = { method: "PUT", path: "/update-branch" };
export const SNAPSHOT = { body: "mergeStateStatus" };
export const DETAILS = { body: "$eventsAfter" };

const MAX_REQUESTS = 5000;

/** A session with one open PR. A loop without a pause fails the test, where it would otherwise hang it. */
export const withPr = (options = {}) => {
  const given = session();
  const { sim, clock, repo, joue } = given;
  sim.before(
    () => sim.requests.length > MAX_REQUESTS,
    () => sim.fault({ times: Infinity, respond: { status: 400, body: { message: "a runaway loop" } } }),
  );
  const startedAt = clock.now();
  return {
    ...given,
    pr: repo.openPr(options),
    land: (...words) => joue("land", 1, "--yes", ...words),
    elapsed: () => (clock.now() - startedAt) / 1000,
    at: (seconds, change) => sim.at(seconds * 1000, change),
  };
};

export const withGreenPr = (options) => {
  const given = withPr(options);
  given.pr.check("test");
  return given;
};

/** The run ended for this reason, and its text gives the same reason and next command as its JSON. */
export const expectStuck = (run, action, { code = 4, reason = "", command = "" } = {}) => {
  const { next } = run.json;
  expect({ code: run.code, action: next?.action }, run.text).toEqual({ code, action });
  expect(next.reason).toMatch(reason);
  expect(next.command).toMatch(command);
  expect(run.text).toContain(next.reason);
  expect(run.text).toContain(`next: ${next.command}`);
};

/** One merge was made, of the head as it is now, and the request named that head. */
export const expectMerged = (run, sim, pr) => {
  expect({ code: run.code, result: run.json.result }, run.text).toEqual({ code: 0, result: "merged" });
  expect(sim.merges).toMatchObject([{ sha: pr.sha }]);
  expect(sim.writes.findLast(({ path }) => /\/merge(-async)?$/.test(path)).json.sha).toBe(pr.sha);
};

export const eventOf = (name, more = {}) => ({ event: { kind: "github", name, repo: "acme/widgets", pr: 1, ...more } });

/** The second time that a request matches. */
export const second = (sim, pattern) => (request) =>
  request.body.includes(pattern.body) && sim.sent(pattern).length === 1;
