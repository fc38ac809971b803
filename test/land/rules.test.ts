import { expect, test } from "vitest";
import { judge } from "../../runtime/github/pr/judge.ts";
import { readPr } from "../../runtime/github/pr/read.ts";
import { decideMerge } from "../../runtime/landing/rules/decide.ts";
import { LAND_FLAGS } from "../../runtime/landing/rules/flags.ts";
import { criteriaOf, landOptions } from "../../runtime/landing/rules/options.ts";
import { argsOf, usageOf } from "../../runtime/primitives/command-line.ts";
import { parseArgv } from "../../runtime/usage/argv.ts";
import { DETAILS, withGreenPr } from "./setup.ts";

/** Asks the merge rules alone about the session's PR. */
const decide = async (given, words) => {
  const [host, signature] = [given.host(), { flags: LAND_FLAGS }];
  const options = landOptions(argsOf(signature, parseArgv(usageOf(signature), words, {})));
  const pr = await readPr(host, { kind: "number", repo: "acme/widgets", number: 1 }, { isForMerge: true });
  const judgement = judge(pr, host.clock.now(), criteriaOf(options));
  return decideMerge(await host.github(), { pr, options, judgement, pinnedHead: options.sha, updates: new Map() });
};

const held = (action) => ({ kind: "held", next: { action } });

test.each([
  [{}, [], { kind: "ready" }, 1],
  [{ body: "Depends-On: #99" }, [], held("depends_on"), 1],
  [{ labels: ["WIP"] }, ["--label", "go"], { kind: "skipped" }, 0],
  [{ labels: ["WIP"] }, ["--into", "release"], held("wrong_base"), 0],
  [{ labels: ["WIP"], draft: true }, [], held("blocked_by_label"), 0],
  [{ body: "Depends-On: #99", draft: true }, [], held("draft"), 0],
])("for %j with %j the first rule that holds decides, and nothing is written", async (pr, words, decision, reads) => {
  const given = withGreenPr(pr);
  expect(await decide(given, words)).toMatchObject(decision);
  expect(given.sim.sent(DETAILS)).toHaveLength(reads);
  expect(given.sim.writes).toEqual([]);
});
