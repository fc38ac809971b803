import { hasWriteAccess } from "../../../runtime/github/api/access.ts";
import { GHOST } from "../../../runtime/github/api/actor.ts";
import { sameName } from "../../../runtime/github/api/target.ts";
import { type Automation, fitsRepo } from "../../automation/automation.ts";
import { fireOf, prChangedFire } from "../../automation/fires.ts";
import { checkName, commentMarker } from "../../automation/report-names.ts";
import { triggersOf } from "../../automation/triggers.ts";
import type { Core } from "../../core.ts";
import type { EventFilters } from "../../github/filters.ts";
import { factsOf, hasFilters, passesFilters } from "../../github/filters.ts";
import type { Repo } from "../../github/repo.ts";
import {
  changesVerdict,
  ownFacts,
  PR_CHANGED,
  pushedBranch,
  type WebhookPayload,
} from "../../github/webhook-payload.ts";
import type { Fire } from "../../store/queue.ts";
import { depthOf, LOOP_REASON, MAX_LOOP_DEPTH, polledDepthOf, recordOwnPr } from "./loop-depth.ts";
import { untrustedAuthorReason } from "./untrusted-authors.ts";

/** Something that happened on GitHub. */
export interface GitHubEvent {
  name: string;
  hook: WebhookPayload;
  repo: Repo;
  /** Polled triggers get what polling found, and the others what webhooks brought. */
  isPolled: boolean;
}

/** The automations that listen to this repository. */
export const automationsFor = async ({ registry, loader, access }: Core, repo: Repo): Promise<Automation[]> => {
  const listening = registry.listening.filter(({ repo: patterns }) => !patterns || fitsRepo(patterns, repo.name));
  // One that names no repository is for those whose owners are served.
  const isServed = listening.every(({ repo: patterns }) => patterns) || (await access.serves(repo.name));
  return [...listening.filter(({ repo: patterns }) => patterns || isServed), ...(await loader.automationsOf(repo))];
};

const githubTriggers = (automation: Automation, names: string[], isPolled: boolean): EventFilters[] =>
  triggersOf(automation, "github").filter(({ github, poll }) => names.includes(github) && Boolean(poll) === isPolled);

/** `pr.changed` for each open PR that an automation's filters let through: those on `base`, or all. */
export const openPrFires = async (
  core: Core,
  repo: Repo,
  automations: Automation[],
  cause: string,
  base?: string,
): Promise<Fire[]> => {
  const watching = automations.map((automation) => ({
    automation,
    triggers: triggersOf(automation, "github").filter(({ github }) => github === PR_CHANGED),
  }));
  if (watching.every(({ triggers }) => triggers.length === 0)) return [];
  return (await core.prs.open(repo, base)).flatMap((pr) =>
    watching
      .filter(({ triggers }) => triggers.some((trigger) => passesFilters(trigger, factsOf(pr))))
      .map(({ automation }) => prChangedFire(automation, repo.name, pr.number, cause)),
  );
};

/** The PRs of the event that pass one of the triggers, or `undefined` once if it is about none and passes. */
const subjectsOf = async (
  { prs }: Core,
  { name, hook, repo }: GitHubEvent,
  triggers: EventFilters[],
): Promise<(number | undefined)[]> => {
  if (triggers.length === 0) return [];
  const numbers = await prs.numbersOf(repo, name, hook);
  const subjects: (number | undefined)[] = [];
  for (const number of numbers.length > 0 ? numbers : [undefined]) {
    const needsPr = number !== undefined && name !== "push" && triggers.every(hasFilters);
    const pr = needsPr ? (hook.pull_request?.labels ? hook.pull_request : await prs.read(repo, number)) : undefined;
    if (triggers.some((trigger) => passesFilters(trigger, pr ? factsOf(pr) : ownFacts(name, hook))))
      subjects.push(number);
  }
  return subjects;
};

const eventFires = async (core: Core, happening: GitHubEvent, automation: Automation): Promise<Fire[]> => {
  const { name, hook, repo, isPolled } = happening;
  const cause = hook.action ? `${name}.${hook.action}` : name;
  // With a hook on the repository as well as the App's, one comment comes in two bodies.
  const once = hook.action === "created" && hook.comment?.id ? `${name} ${hook.comment.id}` : undefined;
  const named = await subjectsOf(core, happening, githubTriggers(automation, [name, cause], isPolled));
  const changed = changesVerdict(name, hook)
    ? await subjectsOf(core, happening, githubTriggers(automation, [PR_CHANGED], isPolled))
    : [];
  const event = { kind: "github", name, action: hook.action, repo: repo.name, payload: hook };
  // The run asks again. Asked here, a flood of strangers never holds a place under the caps.
  const skip = named.length > 0 ? await untrustedAuthorReason(core, automation, { event, repo }) : undefined;
  return [
    ...named.map((pr) => fireOf(automation, { ...event, pr }, { once, skip })),
    ...changed.flatMap((pr) => (pr === undefined ? [] : prChangedFire(automation, repo.name, pr, cause))),
  ];
};

/** What follows the command, if the comment starts with it as a whole word. */
const afterCommand = (command: string, body: string): string | undefined => {
  const text = body.trim();
  const rest = text.slice(command.length);
  return sameName(text.slice(0, command.length), command) && !/^\S/.test(rest) ? rest.trim() : undefined;
};

const commentFires = async (core: Core, happening: GitHubEvent, automation: Automation): Promise<Fire[]> => {
  const { name, hook, repo } = happening;
  if (name !== "issue_comment" || hook.action !== "created" || !hook.issue?.pull_request) return [];
  const body = hook.comment?.body ?? "";
  const triggers = triggersOf(automation, "comment").filter(({ comment }) => afterCommand(comment, body) !== undefined);
  const [pr] = await subjectsOf(core, happening, triggers);
  if (pr === undefined) return [];
  const login = hook.comment?.user?.login ?? GHOST;
  const skip = (await hasWriteAccess(core.access.reader(repo), repo.name, login))
    ? undefined
    : `${login} has no write access`;
  const event = {
    kind: "comment",
    name,
    action: hook.action,
    repo: repo.name,
    pr,
    payload: hook,
    text: afterCommand(triggers[0]?.comment ?? "", body),
  };
  return [fireOf(automation, event, { once: `command ${hook.comment?.id}`, skip })];
};

const isAboutOwnReport = async (core: Core, { hook, repo }: GitHubEvent, automation: Automation): Promise<boolean> => {
  const { check_run: run, check_suite: suite, comment } = hook;
  const isOurs = (app: { id?: number } | null | undefined): boolean =>
    app?.id !== undefined && app.id === core.settings.app?.id && hook.action !== "rerequested";
  if (run) return isOurs(run.app) && run.name === checkName(automation);
  if (suite) return isOurs(suite.app);
  // Anyone can post the marker.
  return (
    Boolean(comment?.body?.startsWith(commentMarker(automation))) &&
    core.access.isUs(repo, comment?.user?.login ?? GHOST)
  );
};

const withDepth = async ({ sql }: Core, { name, hook, repo }: GitHubEvent, fire: Fire): Promise<Fire> => {
  const isBaseMove = name === "push" && fire.collapses === true;
  const measure = hook.sender ? depthOf : polledDepthOf;
  const depth = await measure(sql.read, repo.name, isBaseMove ? undefined : (fire.pr ?? hook.issue?.number));
  return { ...fire, depth, skip: fire.skip ?? (depth >= MAX_LOOP_DEPTH ? LOOP_REASON : undefined) };
};

/** Every fire that an event makes. */
export const firesOf = async (core: Core, happening: GitHubEvent): Promise<Fire[]> => {
  const { name, hook, repo, isPolled } = happening;
  const automations: Automation[] = [];
  for (const automation of await automationsFor(core, repo))
    if (!(await isAboutOwnReport(core, happening, automation))) automations.push(automation);
  const fires: Fire[] = [];
  for (const automation of automations)
    fires.push(
      ...(await eventFires(core, happening, automation)),
      ...(await commentFires(core, happening, automation)),
    );

  const base = pushedBranch(name, hook);
  const watching = automations.filter((automation) => githubTriggers(automation, [PR_CHANGED], isPolled).length > 0);
  if (base) fires.push(...(await openPrFires(core, repo, watching, "push", base)));

  // Polling does not always learn who did it, and then it may have been us.
  const sender = hook.sender?.login;
  const opened =
    name === "pull_request" && hook.action === "opened" && automations.length > 0 && hook.pull_request?.number;
  const isOurs =
    (fires.length > 0 || opened) && (sender === undefined ? isPolled : await core.access.isUs(repo, sender));
  if (isOurs && opened && sender) await core.sql.write((query) => recordOwnPr(query, repo.name, opened));
  return isOurs ? Promise.all(fires.map((fire) => withDepth(core, happening, fire))) : fires;
};
