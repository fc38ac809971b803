import { QUEUE_PREFIX } from "../../runtime/github/pr/queue-branches.ts";
import { type Client, type RepoName, splitName, statusOf, type Target, unlessMissing } from "./target.ts";

/** The name of everything that the suite makes starts with this, and a dash or a slash. */
export const PREFIX = "jouet-live";

/** Something that the repository holds. Only what the suite made, and can still remove, has `remove`. */
export type Item = { what: string } & ({ kind: "foreign" } | { kind: "ours"; remove: () => Promise<unknown> });

/** The queue names its branches and its drafts itself, after a base of the suite's. */
const OUR_NAME = new RegExp(`^(${QUEUE_PREFIX}|Queue: test (.* on top of )?)?${PREFIX}[-/]`);

const isOurs = (name: string): boolean => OUR_NAME.test(name);

const item = (what: string, name: string, remove: () => Promise<unknown>): Item =>
  isOurs(name) ? { what, kind: "ours", remove } : { what, kind: "foreign" };

const onlyOurs = (items: Item[]): Item[] => items.filter(({ kind }) => kind === "ours");

/** What GitHub offers to start a new repository with. */
const STARTER_FILE = /^(readme(\.md)?|licen[cs]e(\.md|\.txt)?|\.gitignore)$/i;
const WORKFLOWS = ".github/workflows";

export const filesIn = async (target: Target, path = ""): Promise<Item[]> => {
  const { repos } = target.admin.rest;
  const listing = await unlessMissing(repos.getContent({ ...target.name, path }));
  const items: Item[] = [];
  for (const entry of [listing?.data ?? []].flat()) {
    const file = { ...target.name, path: entry.path, sha: entry.sha };
    const remove = () => repos.deleteFile({ ...file, message: "Remove a workflow of the live suite" });
    if (entry.type === "dir" && [".github", WORKFLOWS].includes(entry.path))
      items.push(...(await filesIn(target, entry.path)));
    else if (path === WORKFLOWS) items.push(item(`the file ${entry.path}`, entry.name, remove));
    else if (!STARTER_FILE.test(entry.path)) items.push({ what: `the file ${entry.path}`, kind: "foreign" });
  }
  return items;
};

/** Undefined where the plan has no rules. */
export const rulesetsOf = async ({ admin, name }: Target): Promise<Item[] | undefined> => {
  try {
    const rulesets = await admin.paginate(admin.rest.repos.getRepoRulesets, { ...name, includes_parents: false });
    return rulesets.map((ruleset) =>
      item(`the ruleset ${ruleset.name}`, ruleset.name, () =>
        admin.rest.repos.deleteRepoRuleset({ ...name, ruleset_id: ruleset.id }),
      ),
    );
  } catch (error) {
    if (statusOf(error) === 403 && /upgrade to github/i.test(String(error))) return undefined;
    throw error;
  }
};

const branchesOf = async (client: Client, name: RepoName, defaultBranch?: string): Promise<Item[]> => {
  const branches = await client.paginate(client.rest.repos.listBranches, { ...name, per_page: 100 });
  // GitHub removes a merge queue's own branches.
  const isGitHubs = (branch: string): boolean => branch.startsWith(`gh-readonly-queue/${PREFIX}/`);
  return branches
    .filter((branch) => branch.name !== defaultBranch && !isGitHubs(branch.name))
    .map((branch) =>
      item(`the branch ${name.owner}:${branch.name}`, branch.name, async () => {
        if (branch.protected)
          await unlessMissing(client.rest.repos.deleteBranchProtection({ ...name, branch: branch.name }));
        await client.rest.git.deleteRef({ ...name, ref: `heads/${branch.name}` });
      }),
    );
};

/** A fork's other branches are its owner's business. */
const forkBranchesOf = async (target: Target): Promise<Item[]> => {
  const { fork, secondToken } = target.settings;
  return fork && secondToken ? onlyOurs(await branchesOf(target.clientFor(secondToken), splitName(fork))) : [];
};

const tagsOf = async ({ admin, name }: Target): Promise<Item[]> =>
  (await admin.paginate(admin.rest.repos.listTags, { ...name, per_page: 100 })).map((tag) =>
    item(`the tag ${tag.name}`, tag.name, () => admin.rest.git.deleteRef({ ...name, ref: `tags/${tag.name}` })),
  );

/** Every repository starts with some labels, so those of others are no sign of work. */
const labelsOf = async ({ admin, name }: Target): Promise<Item[]> =>
  onlyOurs(
    (await admin.paginate(admin.rest.issues.listLabelsForRepo, { ...name, per_page: 100 })).map((label) =>
      item(`the label ${label.name}`, label.name, () => admin.rest.issues.deleteLabel({ ...name, name: label.name })),
    ),
  );

const openPrsOf = async ({ admin, name }: Target): Promise<Item[]> =>
  (await admin.paginate(admin.rest.pulls.list, { ...name, state: "open", per_page: 100 })).map((pr) =>
    item(`#${pr.number}`, pr.head.ref, () =>
      admin.rest.pulls.update({ ...name, pull_number: pr.number, state: "closed" }),
    ),
  );

/** One of these could still make a tag or a check. */
const unfinishedRunsOf = async ({ admin, name }: Target): Promise<Item[]> => {
  const { data } = await admin.rest.actions.listWorkflowRunsForRepo({ ...name, per_page: 100 });
  const runs = data.workflow_runs.filter(({ status }) => status !== "completed");
  return onlyOurs(
    runs.map((run) =>
      item(`the workflow run ${run.id}`, run.path.replace(`${WORKFLOWS}/`, ""), () =>
        admin.rest.actions.cancelWorkflowRun({ ...name, run_id: run.id }),
      ),
    ),
  );
};

/** Issues and PRs that the suite did not open, closed ones included. */
export const foreignIssuesOf = async ({ admin, name }: Target): Promise<Item[]> =>
  (await admin.paginate(admin.rest.issues.listForRepo, { ...name, state: "all", per_page: 100 }))
    .filter((issue) => !issue.pull_request || !isOurs(issue.title))
    .map((issue) => ({ what: `#${issue.number}`, kind: "foreign" }));

/** In the order in which they can be removed: a queued PR must close before its rules go, and rules before their branch. */
export const contentsOf = async (target: Target, defaultBranch: string): Promise<Item[]> => [
  ...(await unfinishedRunsOf(target)),
  ...(await openPrsOf(target)),
  ...((await rulesetsOf(target)) ?? []),
  ...(await filesIn(target)),
  ...(await branchesOf(target.admin, target.name, defaultBranch)),
  ...(await forkBranchesOf(target)),
  ...(await tagsOf(target)),
  ...(await labelsOf(target)),
];
