import { addCi, CI_MS, openBacklog } from "../../fixtures/queue.ts";
import { session } from "../support/session.ts";

export const treeKey = (files) => JSON.stringify([...files].sort());

/** A session with CI and `count` labelled PRs, of which those in `broken` fail in a candidate. */
export const withQueue = (count: number, { broken = [], ...ci } = {}) => {
  const me = session();
  const { sim, repo } = me;
  const runs = addCi(sim, repo, ci);
  const prs = openBacklog(repo, count, broken, ci.on);
  const run = (...words) => me.jouet("queue run", "--yes", ...words);
  const round = async (...words) => {
    await me.pass(CI_MS / 1000);
    return run(...words);
  };
  return {
    ...me,
    runs,
    prs,
    run,
    round,
    merged: () => sim.merges.map(({ pr }) => pr.number),
    /** Makes a pass after each round of CI until nothing waits, and gives the rounds and the last pass. */
    async drain(...words) {
      let [rounds, last] = [0, await run(...words)];
      for (; last.json.result === "waiting" && rounds < 60; rounds++) last = await round(...words);
      return { rounds, last };
    },
  };
};
