import fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { CHANGES, history, REMEMBERED } from "./model-history.ts";
import { isMerge } from "./model-oracle.ts";
import { MOMENTS, play } from "./model-play.ts";

const HISTORIES = Number(process.env.JOUET_MODEL_HISTORIES ?? 300);
const OPTIONS = { seed: Number(process.env.JOUET_SEED ?? 1), numRuns: HISTORIES, unbiased: true };
const TIMEOUT_MS = 180_000 + HISTORIES * 500;

// The client's pauses are jittered, and a history must replay the same.
beforeAll(() => void vi.spyOn(Math, "random").mockReturnValue(0.5));

const counter = () => {
  const counts = {};
  const add = (keys) => {
    for (const key of keys) counts[key] = (counts[key] ?? 0) + 1;
  };
  return { counts, add };
};

const summary = (endings, results, races) => {
  const list = (counts) => Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  const row = (name, cells) => name.padEnd(28) + cells.map((cell) => String(cell).padStart(18)).join("");
  const hits = (kind) => MOMENTS.map((moment) => races[`${kind}: ${moment}`] ?? 0);
  return [
    `${HISTORIES} histories: ${list(endings).join(", ")}`,
    `runs of land: ${list(results).join(", ")}`,
    row("histories with, during a run", MOMENTS),
    ...Object.keys(CHANGES).map((kind) => row(kind, hits(kind))),
  ].join("\n");
};

test(
  "whatever happens meanwhile, land merges only a head that was ready, only once, and in the end",
  async () => {
    const [endings, results, races] = [counter(), counter(), counter()];
    await fc.assert(
      fc.asyncProperty(history, async (given) => {
        const played = await play(given);
        expect(played.violations).toEqual([]);
        endings.add([played.ending]);
        results.add(played.results);
        races.add(played.races);
      }),
      { ...OPTIONS, examples: REMEMBERED.map((example) => [example]) },
    );
    console.log(summary(endings.counts, results.counts, races.counts));

    for (const ending of ["merged amid changes", "merged by the last run", "refused to the end"]) {
      expect(endings.counts[ending], ending).toBeGreaterThan(HISTORIES / 20);
    }
    const kindsHit = new Set(Object.keys(races.counts).map((race) => race.split(":")[0]));
    expect([...kindsHit].sort()).toEqual(Object.keys(CHANGES).sort());
  },
  TIMEOUT_MS,
);

const withoutHeadPin = (transport) => (request, signal) =>
  transport(isMerge(request) ? { ...request, body: request.body.replace(/"sha":"\w+"/, '"_":0') } : request, signal);

/** Rewrites each GraphQL answer with a reviver. */
const answering = (revive) => (transport) => async (request, signal) => {
  const response = await transport(request, signal);
  const isGraphql = request.url.endsWith("/graphql") && response.status === 200;
  return isGraphql ? { ...response, body: JSON.stringify(JSON.parse(response.body, revive)) } : response;
};

const withoutPaging = (field, kept) =>
  answering((key, value) =>
    key === field ? { ...kept(value), pageInfo: { hasNextPage: false, endCursor: null } } : value,
  );
const whole = (connection) => connection;
const withoutCounts = ({ nodes }) => ({ nodes });

const resending = (transport) => (request, signal) =>
  transport(request, signal).catch(() => transport(request, signal));

const emptying = (field) => answering((key, value) => (key === field ? { nodes: [] } : value));
const skipsAsPasses = answering((key, value) => (key === "conclusion" && value === "SKIPPED" ? "SUCCESS" : value));
/** Puts an hour between one run of a workflow and the next, so that no two look started side by side. */
const spreadingRuns = answering((_, value) => {
  if (!value?.workflowRun) return value;
  const createdAt = new Date(Date.parse(value.createdAt) + (value.workflowRun.runNumber - 1) * 3_600_000).toISOString();
  return { ...value, createdAt };
});

/** Rewrites the REST answers whose address fits. */
const rewriting = (address, rewrite) => (transport) => async (request, signal) => {
  const response = await transport(request, signal);
  return address.test(request.url) && response.status === 200 ? { ...response, ...rewrite(response) } : response;
};
const trustingPushers = rewriting(/\/activity/, ({ body }) => ({
  body: body.replaceAll('"stranger"', '"maintainer"'),
}));
const withoutComparisons = rewriting(/\/compare\//, () => ({ status: 404 }));

describe("the same histories catch a land", () => {
  test.each([
    ["with no head pin", withoutHeadPin, /^wrong head/],
    ["that reads one page of threads", withoutPaging("reviewThreads", whole), /^not ready: thread/],
    ["that knows only one page of checks", withoutPaging("contexts", withoutCounts), /^not ready: check/],
    ["that counts the checks past the first page and reads none", withoutPaging("contexts", whole), /^never landed/],
    ["that resends a merge whose answer was lost", resending, /^merged twice/],
    ["that lets a skip replace a result", skipsAsPasses, /^not ready: check test/],
    ["that lets a run replace its twin", spreadingRuns, /^not ready: check analyze/],
    ["that takes a draft's skips for CI", emptying("changes"), /^not ready: CI has only skipped/],
    ["that knows no stack made by hand", emptying("associatedPullRequests"), /^not ready: stacked/],
    ["that merges whatever was pushed during its wait", trustingPushers, /^not ready: a commit that nobody saw/],
    ["that does not know its own update", withoutComparisons, /^never landed/],
  ])(
    "%s",
    async (_, sabotage, expected) => {
      const goesUnnoticed = async (given) => !(await play(given, sabotage)).violations.some((v) => expected.test(v));
      const outcome = await fc.check(fc.asyncProperty(history, goesUnnoticed), { ...OPTIONS, endOnFailure: true });
      expect(outcome.errorInstance?.message).toBe("Property failed by returning false");
    },
    TIMEOUT_MS,
  );
});
