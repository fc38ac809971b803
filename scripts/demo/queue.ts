import { EXIT } from "../../runtime/base/errors.ts";
import { type Chapter, ensure, say, show } from "./show.ts";
import { checkOut, type User } from "./user.ts";

const PARTS = ["axle", "bearing", "cam", "dial", "escapement", "flywheel", "gear", "hinge", "idler", "jewel"];
const BAD_FILE = "gear.ts";

const play = async (user: User): Promise<void> => {
  const { sim, repo } = user;
  checkOut(user, "main");
  repo.protect("main", { checks: ["test"] });
  for (const part of PARTS)
    repo.openPr({ title: `Add the ${part}`, files: [`${part}.ts`], labels: ["automerge"] }).check("test");
  repo.writeFile("README.md", "Newer than every PR.");
  let runs = 0;
  const runCi = (): void => {
    for (const draft of repo.openPrs.filter(({ draft }) => draft)) {
      draft.check("test", draft.headCommit.tree.has(BAD_FILE) ? "failure" : "success");
      runs++;
    }
  };
  const pass = (...shows: string[]): Promise<void> =>
    show(user, { run: ["joue", "queue", "--yes"], exit: EXIT.ok, shows });

  await say("Ten PRs carry the label automerge. Each is green, but #7 breaks on today's main.");
  await say("One pass tests all ten together, and parts of them beside that.");
  await pass("testing #1, #2, #3, #4, #5, #6, #7, #8, #9, #10 on main");

  runCi();
  await say("CI ends. The next pass merges a part that passed, and narrows down the one that failed.");
  await pass("merged #");

  for (let rounds = 0; rounds < PARTS.length && repo.openPrs.some(({ draft }) => draft); rounds++) {
    runCi();
    await say("CI ends again. One failure could be a flake, so it takes two to eject a PR.");
    await pass("main: ");
  }
  ensure(repo.findPr(7)?.comments.at(-1)?.body.includes("Ejected") === true, "#7 to be told that it was ejected");
  ensure(sim.merges.length === 9 && !repo.branch("main").tree.has(BAD_FILE), "every PR but #7 to have merged");
  await say(`Nine PRs have merged, after ${runs} runs of CI, and main never held #7.`);
};

export const queue: Chapter = { title: "A merge queue finds the one bad PR in ten", play };
