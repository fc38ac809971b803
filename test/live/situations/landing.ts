import { runProduct } from "../product.ts";
import type { Situation } from "../situation.ts";
import { statusOf } from "../target.ts";

type DoctorDocument = { checks?: { name: string; status: string; message: string }[] };

export const landingSituations: Situation[] = [
  {
    name: "doctor",
    question: "Does `jouet doctor` get an answer to every kind of query that landing depends on?",
    promised: { exitCode: 0 },
    async observe(stage) {
      const { target } = stage;
      await stage.mergeState(await stage.openPr());
      const words = ["jouet", "doctor", "--repo", target.settings.repo];
      const { exitCode, json } = await runProduct<DoctorDocument>(target, target.settings.token, words);
      const problems = (json.checks ?? []).filter(({ status }) => status !== "ok");
      stage.notes.push(...problems.map(({ message }) => message));
      return { exitCode, notOk: problems.map(({ name, status }) => `${name}: ${status}`) };
    },
  },
  {
    name: "green",
    question: "Does `joue land` merge a green PR, and what does the squash commit say?",
    promised: { result: "merged", merged: true },
    async observe(stage) {
      const { admin, name } = stage.target;
      const pr = await stage.openPr();
      const landed = await stage.land(pr, { command: "joue land", flags: ["--yes", "--timeout", "1m"] });
      const { data } = await admin.rest.git.getCommit({ ...name, commit_sha: await stage.tipOf(stage.base) });
      const message = data.message.replace(`(#${pr.number})`, "(#N)").trim();
      return { ...landed, message, parents: data.parents.length };
    },
  },
  {
    name: "failing",
    question: "Does a failing check that no rule requires hold the merge?",
    promised: { next: "checks_failing", merged: false },
    observe: async (stage) => stage.land(await stage.openPr({ ci: "failure" })),
  },
  {
    name: "draft",
    question: "Is a green draft held, and what is its merge state?",
    promised: { merged: false },
    observe: async (stage) => stage.land(await stage.openPr({ draft: true })),
  },
  {
    name: "moved-head",
    question: "Is a head that has since moved refused, by the product and by GitHub?",
    promised: { next: "head_moved", merged: false },
    async observe(stage) {
      const { admin, name } = stage.target;
      const pr = await stage.openPr();
      const sha = await stage.addFile(pr.head, "later.txt", "A later push\n");
      await admin.rest.repos.createCommitStatus({ ...name, sha, state: "success", context: "ci" });
      await stage.target.waitFor("the PR to show the push", async () => {
        const { data } = await admin.rest.pulls.get({ ...name, pull_number: pr.number });
        return data.head.sha === sha || undefined;
      });
      const landed = await stage.land(pr, { flags: ["--yes", "--sha", pr.sha] });
      const directMerge = await admin.rest.pulls
        .merge({ ...name, pull_number: pr.number, sha: pr.sha, merge_method: "squash" })
        .then(statusOf, statusOf);
      return { ...landed, directMerge: directMerge ?? null };
    },
  },
];
