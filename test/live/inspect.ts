import { appClient, LANDING_PERMISSIONS } from "./app.ts";
import { contentsOf, filesIn, foreignIssuesOf, type Item, rulesetsOf } from "./contents.ts";
import { Refused } from "./settings.ts";
import { splitName, type Target } from "./target.ts";

export const SCRATCH_TOPIC = "jouet-scratch";

/** What decides which situations can be arranged, and what the simulator must copy to be compared. */
export interface Facts {
  defaultBranch: string;
  isPrivate: boolean;
  ownedByOrganization: boolean;
  hasRules: boolean;
  squashTitle: "PR_TITLE" | "COMMIT_OR_PR_TITLE" | undefined;
  squashMessage: "PR_BODY" | "COMMIT_MESSAGES" | "BLANK" | undefined;
  /** A fine-grained token has no scopes. */
  admin: { login: string; scopes: string[] | undefined };
  second: { login: string; role: string } | undefined;
  fork: { fullName: string; isPrivate: boolean } | undefined;
  app: { events: string[] } | undefined;
  requiredWorkflow: string | undefined;
}

const MOST_NAMED = 5;

const refuseOtherWork = (repo: string, items: Item[]): void => {
  const foreign = items.filter(({ kind }) => kind === "foreign").map(({ what }) => what);
  if (foreign.length === 0) return;
  const more = foreign.length > MOST_NAMED ? ` and ${foreign.length - MOST_NAMED} more` : "";
  throw new Refused(`${repo} holds other work: ${foreign.slice(0, MOST_NAMED).join(", ")}${more}`);
};

const inspectAdmin = async ({ admin }: Target, isPrivate: boolean): Promise<Facts["admin"]> => {
  const { data, headers } = await admin.rest.users.getAuthenticated();
  const scopes = headers["x-oauth-scopes"]?.split(/, */);
  if (scopes && !scopes.includes("workflow")) throw new Refused("the token needs the `workflow` scope");
  if (!scopes && isPrivate)
    throw new Refused("a fine-grained token cannot read a private repository's checks; use a classic one");
  return { login: data.login, scopes };
};

const inspectSecond = async (target: Target, adminLogin: string): Promise<Facts["second"]> => {
  const { secondToken } = target.settings;
  if (!secondToken) return undefined;
  const { login } = (await target.clientFor(secondToken).rest.users.getAuthenticated()).data;
  if (login === adminLogin) throw new Refused(`both tokens are ${login}'s, and the second must be another account's`);
  const { data } = await target.admin.rest.repos.getCollaboratorPermissionLevel({ ...target.name, username: login });
  return { login, role: data.permission };
};

const inspectFork = async (target: Target, scratchId: number): Promise<Facts["fork"]> => {
  const { fork, secondToken, repo } = target.settings;
  if (!fork || !secondToken) return undefined;
  const { data } = await target.clientFor(secondToken).rest.repos.get(splitName(fork));
  if (data.parent?.id !== scratchId) throw new Refused(`${fork} is not a fork of ${repo}`);
  if (!data.permissions?.push) throw new Refused(`the second token cannot push to ${fork}`);
  return { fullName: data.full_name, isPrivate: data.private };
};

const inspectApp = async (target: Target): Promise<Facts["app"]> => {
  if (!target.settings.app) return undefined;
  const { data } = await (await appClient(target)).rest.apps.getRepoInstallation(target.name);
  const held: Record<string, string | undefined> = data.permissions;
  const lacking = Object.entries(LANDING_PERMISSIONS).filter(([name, to]) => ![to, "write"].includes(held[name] ?? ""));
  if (lacking.length > 0) throw new Refused(`the App lacks ${lacking.map((pair) => pair.join(": ")).join(", ")}`);
  return { events: data.events };
};

/** Only reads, and throws unless the repository is marked as scratch and holds nothing but the suite's own leftovers. */
export const inspect = async (target: Target): Promise<Facts> => {
  const { repo, requiredWorkflow } = target.settings;
  const { data } = await target.admin.rest.repos.get(target.name);
  if (!data.topics?.includes(SCRATCH_TOPIC))
    throw new Refused(`${repo} is not marked as scratch. If nothing in it matters, give it the topic ${SCRATCH_TOPIC}`);
  if (data.fork || data.archived) throw new Refused(`${repo} is ${data.fork ? "a fork" : "archived"}`);
  if (!data.permissions?.admin) throw new Refused(`the token must be that of an admin of ${repo}, to make rules`);
  if (!data.allow_squash_merge) throw new Refused(`${repo} must allow squash merges`);
  // The files alone first, so that a real project is refused before its long lists are read.
  refuseOtherWork(repo, await filesIn(target));
  refuseOtherWork(repo, await contentsOf(target, data.default_branch));
  refuseOtherWork(repo, await foreignIssuesOf(target));

  const admin = await inspectAdmin(target, data.private);
  return {
    defaultBranch: data.default_branch,
    isPrivate: data.private,
    ownedByOrganization: data.owner.type === "Organization",
    hasRules: (await rulesetsOf(target)) !== undefined,
    squashTitle: data.squash_merge_commit_title,
    squashMessage: data.squash_merge_commit_message,
    admin,
    second: await inspectSecond(target, admin.login),
    fork: await inspectFork(target, data.id),
    app: await inspectApp(target),
    requiredWorkflow,
  };
};
