import { once } from "../once.ts";
import type { Launch } from "./launch.ts";
import { ownsProcess } from "./ownership.ts";
import { endTree, POLL_MS } from "./tree.ts";

/** For each child that is running, the steps that are left to end it. */
const unfinished = new Set<Generator<void, void>>();

/** Ends all children on exit. Each has its own process group, so it would otherwise outlive this process. */
const endAllOnExit = once(() =>
  process.once("exit", () => {
    const never = new Int32Array(new SharedArrayBuffer(4));
    while (unfinished.size > 0) {
      for (const steps of unfinished) if (steps.next().done) unfinished.delete(steps);
      Atomics.wait(never, 0, 0, POLL_MS);
    }
  }),
);

const runSteps = async (steps: Generator<void, void>): Promise<void> => {
  // A second Ctrl-C would otherwise end this process first, and leave a stubborn child behind.
  const hold = (): void => {};
  if (ownsProcess()) process.on("SIGINT", hold);
  // Real timers, not the host's clock: processes need real time to end, even when waits are simulated.
  while (!steps.next().done) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  process.off("SIGINT", hold);
};

export interface Supervision {
  /** Starts to end the child and all that it started. An abort does this too. */
  end(): void;
  /** Waits for any ending under way, and then leaves alone whatever still runs. */
  release(): Promise<void>;
}

/** Ends a child process and its descendants when the run is aborted. */
export const supervise = (pid: number, { env, signal }: Launch): Supervision => {
  const steps = endTree(pid, env);
  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending ??= runSteps(steps);
  };
  unfinished.add(steps);
  if (ownsProcess()) endAllOnExit();
  signal.addEventListener("abort", end);
  return {
    end,
    async release() {
      signal.removeEventListener("abort", end);
      await ending;
      unfinished.delete(steps);
    },
  };
};
