import { setTimeout } from "node:timers/promises";
import { PREFIX } from "../contents.ts";
import type { Situation } from "../situation.ts";
import type { Pr, Stage } from "../stage.ts";
import { splitName } from "../target.ts";
import { askAsJob, FIRST_LABEL, ON_LABEL, workflowText } from "../workflows.ts";

export const BY_LABEL = ["--yes", "--label", FIRST_LABEL];

/** GitHub's times stop at the second, and a push in a label's second counts as later than the label. */
const NEXT_SECOND_MS = 1100;

/** Opens a fork's green PR, notes how long its push took to show in the fork's activity, and approves it by label. */
export const openLabelledForkPr = async (stage: Stage): Promise<Pr & { head: string }> => {
  const { target } = stage;
  const pr = await stage.openPr({ fromFork: true });
  const [opened, owner] = [Date.now(), target.clientFor(target.settings.secondToken ?? "")];
  await target.waitFor("the push to show in the fork's activity", async () => {
    const { data } = await owner.rest.repos.listActivities({ ...splitName(target.settings.fork ?? ""), ref: pr.head });
    return data.find(({ after }) => after === pr.sha);
  });
  stage.notes.push(`the fork's activity showed the push within ${Date.now() - opened} ms of the PR being green`);
  await setTimeout(NEXT_SECOND_MS);
  await stage.label(pr, FIRST_LABEL);
  return pr;
};

export const jobTokenSituations: Situation[] = [
  {
    name: "fork-activity",
    question: "Can `GITHUB_TOKEN` read a fork's pushes, and how soon do they show?",
    needs: ["JOUET_LIVE_FORK"],
    async observe(stage) {
      const pr = await openLabelledForkPr(stage);
      const activity = `gh api 'repos/${stage.target.settings.fork}/activity?ref=${pr.head}' | grep ${pr.sha}`;
      const asked = await askAsJob(stage, { contents: "read" }, { activity });
      return { ...asked, ...(await stage.land(pr, { flags: BY_LABEL })) };
    },
  },
  {
    name: "label-events",
    question: "Can `GITHUB_TOKEN` see who labelled a private repository's PR without `issues: read`?",
    needs: ["a private repository"],
    promised: { merged: true },
    async observe(stage) {
      const pr = await stage.openPr();
      await stage.label(pr, FIRST_LABEL);
      const fields =
        "timelineItems(last:10,itemTypes:[LABELED_EVENT]){nodes{... on LabeledEvent{actor{login} label{name}}}}";
      const query = `gh api graphql -f 'query=${stage.queryFor(pr, fields)}'`;
      // A pipe hides the failure of its first command, so one job shows a refusal and the other an empty list.
      const commands = { "no-error": query, "has-label": `${query} | grep ${FIRST_LABEL}` };
      const asked = await askAsJob(stage, { contents: "read", "pull-requests": "read" }, commands);
      return { ...asked, ...(await stage.land(pr, { flags: BY_LABEL })) };
    },
  },
  {
    name: "release-tag",
    question: "After a workflow has changed, can `GITHUB_TOKEN` make a release's tag and move the major tag?",
    promised: { merged: true },
    async observe(stage) {
      const { admin, name, settings } = stage.target;
      const [exact, major] = [`${PREFIX}/${stage.id}/v1.1.0`, `${PREFIX}/${stage.id}/v1`];
      await admin.rest.git.createRef({ ...name, ref: `refs/tags/${major}`, sha: await stage.tipOf(stage.base) });

      const neverRuns = workflowText(stage, { on: ON_LABEL, jobs: { test: { steps: [{ run: "true" }] } } });
      const files = { [`.github/workflows/${PREFIX}-changed.yml`]: neverRuns };
      const landed = await stage.land(await stage.openPr({ files }));

      // Like a release's, this commit is on no branch.
      const tip = (await admin.rest.git.getCommit({ ...name, commit_sha: await stage.tipOf(stage.base) })).data;
      const release = { ...name, message: "Release", tree: tip.tree.sha, parents: [tip.sha] };
      const { sha } = (await admin.rest.git.createCommit(release)).data;
      const refs = `repos/${settings.repo}/git/refs`;
      const commands = {
        "make-tag": `gh api ${refs} -f ref=refs/tags/${exact} -f sha=${sha}`,
        "move-tag": `gh api ${refs}/tags/${major} -X PATCH -f sha=${sha} -F force=true`,
      };
      return { ...landed, ...(await askAsJob(stage, { contents: "write" }, commands)) };
    },
  },
];
