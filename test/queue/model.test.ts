import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { isSameTree } from "../../runtime/landing/queue/plan/trees.ts";
import { play } from "./model-play.ts";

vi.mock("../../runtime/landing/queue/plan/trees.ts", { spy: true });

const HISTORIES = Number(process.env.JOUET_MODEL_HISTORIES ?? 60);
const SEED = Number(process.env.JOUET_SEED ?? 1);
const TIMEOUT_MS = 180_000 + HISTORIES * 2000;

// The client's pauses are jittered, and a history must replay the same.
beforeAll(() => void vi.spyOn(Math, "random").mockReturnValue(0.5));
afterEach(() => void vi.mocked(isSameTree).mockReset());

test(
  "whatever happens, each batch leaves a tree that passed CI, every good PR lands, and nothing is left behind",
  async () => {
    const counts = {};
    const broken: string[] = [];
    let batches = 0;
    for (let seed = SEED; seed < SEED + HISTORIES; seed++) {
      const played = await play(seed);
      broken.push(...played.violations.map((violation) => `seed ${seed}: ${violation}`));
      for (const kind of played.seen) counts[kind] = (counts[kind] ?? 0) + 1;
      batches += played.batches;
    }
    console.log(`${HISTORIES} histories, ${batches} batches. Histories with each kind of trouble:`, counts);
    expect(broken).toEqual([]);
    expect(batches).toBeGreaterThan(HISTORIES / 2);
    // Another seed's histories may lack a kind of trouble by chance.
    if (SEED === 1 && HISTORIES >= 60) expect(Object.keys(counts)).toHaveLength(22);
  },
  TIMEOUT_MS,
);

test(
  "a pass can die before or after any one of its writes",
  async () => {
    const { writes } = await play(3, { write: 0 });
    expect(writes).toBeGreaterThan(40);
    for (let write = 1; write <= writes; write++) {
      // Dying just after a write leaves what dying just before the next one does.
      const { violations, seen } = await play(3, { write });
      expect({ write, violations, hasDied: seen.has("a kill") }).toEqual({ write, violations: [], hasDied: true });
    }
  },
  TIMEOUT_MS,
);

test(
  "the same histories catch a queue that does not compare trees",
  async () => {
    vi.mocked(isSameTree).mockReturnValue(true);
    const violations: string[] = [];
    for (let seed = 1; seed <= 60 && !violations.some((each) => each.startsWith("untested tree")); seed++)
      violations.push(...(await play(seed)).violations);
    expect(violations).toContainEqual(expect.stringMatching(/^untested tree/));
  },
  TIMEOUT_MS,
);
