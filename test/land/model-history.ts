import fc from "fast-check";

/** Histories as plain data, so that a failing one can be shrunk and printed. */

const sometimes = (percent) => fc.nat(99).map((roll) => roll >= 100 - percent);
const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value)));

export const CHANGES = {
  "push by a writer": 3,
  "push by the author": 4,
  "update forged in the fork": 2,
  "job re-run": 3,
  "workflow run again": 2,
  "run that skips the tests": 4,
  "twin runs": 4,
  "late check": 4,
  "late status": 2,
  "late job": 2,
  "changes requested": 2,
  approval: 2,
  "new thread": 4,
  "threads resolved": 1,
  "label removed": 1,
  "label given again": 2,
  "label given by a triager": 1,
  "blocking label": 2,
  "base changed": 1,
  "base advanced": 2,
  "stacked by hand": 1,
  "parent merged": 1,
  "made a draft": 1,
  "marked ready": 3,
  reopened: 2,
  conflict: 1,
  "base moved under the merge": 1,
  "merged by hand": 1,
  "a second land": 2,
  "server errors": 3,
  "dropped connections": 2,
  "merge lost on the way": 2,
  "merge answer lost": 4,
  "secondary rate limit": 3,
  "primary rate limit": 2,
};

const moment = fc.oneof(
  { weight: 2, arbitrary: fc.record({ afterMs: fc.oneof(fc.nat(2000), fc.nat(60_000)) }) },
  { weight: 4, arbitrary: fc.record({ beforeRequest: fc.oneof(fc.nat(4), fc.nat(20)) }) },
  { weight: 2, arbitrary: fc.record({ beforePage: fc.nat(3) }) },
  { weight: 2, arbitrary: fc.record({ beforeMerge: fc.constantFrom(0, 0, 0, 1) }) },
);

/** Each kind of change uses the details that it has a use for. */
const details = { fails: sometimes(35), seconds: fc.constantFrom(0, 0, 1, 8, 25, 70), pick: fc.nat(5) };

const run = fc.record({
  door: weighted({ joue: 3, jouet: 1 }),
  token: weighted({ person: 2, app: 1, workflow: 1 }),
  waits: sometimes(40),
  changes: fc.array(fc.record({ kind: weighted(CHANGES), moment, ...details }), { minLength: 1, maxLength: 5 }),
  thenSeconds: fc.constantFrom(0, 3, 90),
});

export const history = fc.record({
  isFork: sometimes(50),
  usesLabel: sometimes(50),
  rules: weighted({ none: 3, "required check": 1, ruleset: 1, "required review": 1, "up to date": 2 }),
  /** CI skips drafts. */
  start: weighted({
    ready: 9,
    draft: 1,
    "draft until just now": 2,
    "on another PR's branch": 1,
    "red, and then skipped": 1,
  }),
  ciIgnoresReady: sometimes(35),
  isAdmin: sometimes(30),
  /** What fills a whole first page, so that everything that matters lies beyond it. */
  crowd: weighted({ nothing: 3, checks: 1, threads: 1 }),
  latencyMs: fc.constantFrom(0, 150, 700),
  firstCi: fc.record({ ...details, fails: sometimes(15) }),
  runs: fc.array(run, { minLength: 1, maxLength: 3 }),
  /** Whether people put everything right before the last run. */
  isMended: sometimes(60),
});

const oneRun = (setting, ...changes) => ({
  ...{ isFork: false, usesLabel: false, rules: "none", start: "ready", crowd: "nothing", latencyMs: 0, ...setting },
  firstCi: { seconds: 0, pick: 0 },
  runs: [{ door: "jouet", token: "person", changes, thenSeconds: 0 }],
});

/** Histories that once failed, and are too rare for a short run to meet. */
export const REMEMBERED = [
  oneRun({ crowd: "threads" }, { kind: "secondary rate limit", moment: { beforePage: 1 }, seconds: 70 }),
  oneRun(
    { usesLabel: true },
    { kind: "secondary rate limit", moment: { beforeRequest: 2 }, seconds: 70 },
    { kind: "label given by a triager", moment: { afterMs: 30_000 } },
  ),
  ...["base changed", "push by the author"].map((kind) => {
    const { runs, ...setting } = oneRun(
      { crowd: "threads", isFork: true },
      { kind: "push by a writer", moment: { beforePage: 0 }, seconds: 0, pick: 0 },
      { kind, moment: { beforePage: 0 }, seconds: 0, pick: 0 },
      { kind: "primary rate limit", moment: { beforeRequest: 1 }, seconds: 0 },
    );
    return { ...setting, runs: runs.map((run) => ({ ...run, door: "joue", waits: true })) };
  }),
];
