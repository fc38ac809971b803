import * as z from "zod/mini";
import { type Automation, fitsRepo } from "../../engine/automation/automation.ts";
import { fireOf, reposOf } from "../../engine/automation/fires.ts";
import type { TriggerOf } from "../../engine/automation/triggers.ts";
import type { RepoDirectory } from "../../engine/github/directory.ts";
import type { Fire } from "../../engine/store/queue.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { parseJson, validate } from "../../runtime/base/text/json.ts";
import { sameName } from "../../runtime/base/text/words.ts";

const Body = z.looseObject({ args: z.nullish(z.record(z.string(), z.unknown())), text: z.nullish(z.string()) });

const MOST_DEPTH = 32;

/** A repository in a value that names a PR or a repository, in any of the ways that routines take. */
const NAMED_REPO = /([\w.-]+\/[\w.-]+)(?:#|\/pull\/)(\d+)/i;

const depthOf = (text: string): number => {
  let [depth, deepest] = [0, 0];
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
    if (token.length === 1) depth += "[{".includes(token) ? 1 : -1;
    deepest = Math.max(deepest, depth);
  }
  return deepest;
};

const readCall = (text: string): z.infer<typeof Body> => {
  const body = text.trim() === "" ? {} : parseJson(text, "the body");
  if (depthOf(text) > MOST_DEPTH) throw new JouetError("usage", `the body is nested more than ${MOST_DEPTH} deep`);
  return validate(Body, body, "the body");
};

/** The repository and PR that the values name. Any other repository than the automation's is refused. */
const subjectOf = (
  { home, repo: patterns = [] }: Automation,
  values: Record<string, unknown>,
): { repo?: string | undefined; pr?: number | undefined } => {
  const words = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((item) => ({ name, word: String(item).trim() })),
  );
  const repos = words.flatMap(({ name, word }) => {
    if (name === "repo") return word;
    const named = /^prs?$/.test(name) || !/\s/.test(word) ? word.match(NAMED_REPO)?.[1] : undefined;
    return named ?? [];
  });
  const outside = repos.find((name) => !fitsRepo(home ? [home.name] : patterns, name));
  if (outside !== undefined) throw new JouetError("usage", `${outside} is not one of this automation's repositories`);
  if (repos.some((name) => !sameName(name, repos[0] ?? "")))
    throw new JouetError("usage", "a call can name only one repository");
  const [only, second] = words.filter(({ name }) => /^prs?$/.test(name));
  const number = second ? undefined : (only?.word.match(/^#?(\d{1,9})$/)?.[1] ?? only?.word.match(NAMED_REPO)?.[2]);
  return { repo: repos[0], pr: number ? Number(number) : undefined };
};

/** The fires that an API call makes, and what of its body was not allowed in. */
export const firesOfCall = async (
  directory: RepoDirectory,
  automation: Automation,
  { allow_args: allowed = false }: TriggerOf<"api">,
  bodyText: string,
): Promise<{ fires: Fire[]; ignored: string[] }> => {
  const body = readCall(bodyText);
  const given = Object.entries(body.args ?? {});
  const isListed = (name: string): boolean =>
    Array.isArray(allowed) &&
    name !== "yes" &&
    allowed.some((one) => one.replaceAll("-", "_") === name.replaceAll("-", "_"));
  const passed = given.filter(([name]) => (allowed === true && name !== "yes") || isListed(name));
  const values = Object.fromEntries(
    given.filter(([name]) => isListed(name)).map(([name, value]) => [name.replaceAll("-", "_"), value]),
  );

  // What only reaches `joue.event` is not our subject, but a routine will take it for its own.
  if (automation.home ?? automation.repo)
    subjectOf(automation, Object.fromEntries(passed.filter(([name]) => /^(prs?|repo)$/.test(name))));
  const { repo: named, pr } = subjectOf(automation, values);
  const repos = named ? [automation.home?.name ?? named] : await reposOf(directory, automation);
  if (("pr" in values || "prs" in values) && repos.length > 1)
    throw new JouetError("usage", "this automation has several repositories: name the PR as OWNER/NAME#NUMBER");
  const carried = allowed === false ? {} : { args: Object.fromEntries(passed), text: body.text ?? undefined };
  return {
    fires: repos.map((repo) =>
      fireOf(automation, { kind: "api", name: "api", repo, pr: repo ? pr : undefined, ...carried }, { values }),
    ),
    ignored: [
      ...given.filter((entry) => !passed.includes(entry)).map(([name]) => `args.${name}`),
      ...(allowed === false && body.text ? ["text"] : []),
    ],
  };
};
