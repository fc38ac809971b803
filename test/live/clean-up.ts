import { messageOf } from "../../runtime/base/errors.ts";
import { contentsOf } from "./contents.ts";
import type { Target } from "./target.ts";

const MOST_ROUNDS = 5;

/**
 * Removes whatever has the suite's prefix, until GitHub lists none of it. It goes by the lists and not by a record of
 * our writes, so it also finds what a write with a lost answer made, and what a killed run left.
 */
export const cleanUp = async (interruptible: Target, defaultBranch: string): Promise<void> => {
  const target = interruptible.uninterruptible();
  let problems: string[] = [];
  for (let round = 1; round <= MOST_ROUNDS; round++) {
    await target.pause(round);
    problems = [];
    try {
      const ours = (await contentsOf(target, defaultBranch)).filter((item) => item.kind === "ours");
      if (ours.length === 0) return;
      for (const { what, remove } of ours)
        problems.push(
          await remove().then(
            () => what,
            (error: unknown) => `${what} (${messageOf(error)})`,
          ),
        );
    } catch (error) {
      problems.push(`what could not be listed (${messageOf(error)})`);
    }
  }
  throw new Error(`could not clean up ${problems.join(", ")}. The next run starts by trying again`);
};
