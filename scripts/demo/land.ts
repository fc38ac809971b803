import { EXIT } from "../../runtime/base/errors.ts";
import { type Chapter, ensure, say, show } from "./show.ts";
import { checkOut, commit, type User } from "./user.ts";

const FAILURE = "RangeError: division by zero";
const LOG = `> vitest run
FAIL src/gear.test.ts > a gear with no teeth has no ratio
${FAILURE}
  at ratio (src/gear.ts:41)
Tests  1 failed | 23 passed
##[error]Process completed with exit code 1.`;
const REMARK = "This divides by zero when a gear has no teeth";

const play = async (user: User): Promise<void> => {
  const { sim, repo } = user;
  repo.protect("main", { checks: ["test"] });
  const pr = repo.openPr({ number: 7, title: "Add gears", head: "gears", sha: checkOut(user, "gears") });
  const firstRun = pr.workflowRun({ workflow: "CI" });
  firstRun.job("lint", "success");
  firstRun.job("test", "failure", { log: LOG });
  const thread = pr.thread({ path: "src/gear.ts", line: 41, author: "reviewer", body: REMARK });

  await say("You are on the branch of acme/widgets#7. What does it need?");
  await show(user, { run: ["joue", "pr-next"], exit: EXIT.act, shows: ["checks_failing", "jouet wait ci"] });

  await say("That command shows the step that failed, with its log.");
  await show(user, { run: ["jouet", "wait", "ci", pr.ref], exit: EXIT.failed, shows: [FAILURE] });

  await say("A red PR does not land, even with --yes.");
  await show(user, { run: ["joue", "land", "--yes"], exit: EXIT.precondition, shows: ["not ready to land"] });

  await say("A reviewer saw the same fault.");
  await show(user, { run: ["joue", "sweep"], exit: EXIT.ok, shows: ["src/gear.ts:41", REMARK] });
  ensure(sim.writes.length === 0, "nothing to have been written to GitHub so far");

  await say("You push a fix, CI passes on it, and you answer the thread.");
  const fix = pr.push({ sha: commit(user, "Handle a gear with no teeth") });
  const secondRun = pr.workflowRun({ workflow: "CI" });
  for (const job of ["lint", "test"]) secondRun.job(job, "success");
  await show(user, {
    run: ["jouet", "pr", "threads", "reply", String(thread.commentId), "--body", "Fixed in {sha}", "--resolve"],
    exit: EXIT.ok,
    shows: ["replied, resolved"],
  });

  await say("Without --yes, a routine only says what it would write.");
  const writes = sim.writes.length;
  await show(user, { run: ["joue", "land"], exit: EXIT.precondition, shows: ["is ready to land", "squash-merge"] });
  ensure(sim.writes.length === writes, "the preview to write nothing");

  await say("Meanwhile another workflow has started. No rule requires it, but land waits for it.");
  const late = pr.workflowRun({ workflow: "Browsers" }).job("firefox", "in_progress");
  await show(user, {
    run: ["joue", "land", "--yes"],
    exit: EXIT.ok,
    shows: ["waiting for CI", `merged ${pr.ref}`],
    onLine: (line) => line.includes("waiting for CI") && sim.at(3000, () => late.finish()),
  });
  ensure(late.state === "success", "the merge to come after the last check");
  ensure(sim.merges.length === 1 && sim.merges[0]?.sha === fix.sha, "one merge, of the head that was judged");

  await say(`GitHub got one merge request, pinned to ${fix.sha.slice(0, 7)}, the commit whose checks passed.`);
};

export const land: Chapter = { title: "A pull request, from red to landed", play };
