import { expect, test } from "vitest";
import { seededRandom } from "../../fixtures/queue.ts";
import { drain } from "./rounds.ts";

const holding =
  (...broken) =>
  (prs) =>
    broken.some((pr) => prs.includes(pr));

test.each([
  [0, 1, 5],
  [0.02, 2.8, 12],
  [0.05, 4.6, 20],
  [0.1, 7.5, 30],
])(
  "of 40 PRs with a share of %d broken, just those are ejected, in %d rounds and %d runs on average",
  (share, rounds, runs) => {
    const random = seededRandom(7);
    const TRIALS = 100;
    const total = { rounds: 0, runs: 0 };
    for (let trial = 0; trial < TRIALS; trial++) {
      const broken = Array.from({ length: 40 }, (_, at) => at + 1).filter(() => random() < share);
      const drained = drain(40, holding(...broken));
      expect(drained.ejected.sort((a, b) => a - b)).toEqual(broken);
      expect(drained.merged).toHaveLength(40 - broken.length);
      total.rounds += drained.rounds;
      total.runs += drained.runs;
    }
    expect(total.rounds / TRIALS).toBeLessThanOrEqual(rounds);
    expect(total.runs / TRIALS).toBeLessThanOrEqual(runs);
  },
);

test.each([[{}], [{ parallel: 1 }], [{ parallel: 2, batch: 3 }]])(
  "with %o, a flake in any one run ejects no good PR",
  (limits) => {
    const fails = (prs) => prs.includes(4) || (prs.includes(2) && prs.includes(11));
    for (let flaky = 1; flaky <= drain(12, fails, limits).runs; flaky++) {
      const { ejected, merged } = drain(12, (prs, run) => run === flaky || fails(prs), limits);
      expect(["2,4", "4,11"]).toContain(`${ejected.sort((a, b) => a - b)}`);
      expect(merged).toHaveLength(10);
    }
  },
);

test("an outage of CI ejects nobody, whenever it starts and ends", () => {
  for (let from = 1; from <= 12; from++) {
    for (const length of [3, 8, 1000]) {
      const { ejected } = drain(12, (prs, run) => (run >= from && run < from + length) || prs.includes(4));
      expect(
        ejected.filter((pr) => pr !== 4),
        `${length} runs from run ${from}`,
      ).toEqual([]);
    }
  }
});

test("no more PRs than the cap merge on one run", () => {
  const { batches, merged } = drain(40, holding(14, 30), { batch: 5 });
  expect({ largest: Math.max(...batches.map(({ length }) => length)), merged: merged.length }).toEqual({
    largest: 5,
    merged: 38,
  });
});
