import { createHash } from "node:crypto";
import { type GitHub, nextLink } from "../../../runtime/github/api/client.ts";
import { unexpectedStatus } from "../../../runtime/github/api/failures.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import { encodePath } from "../../../runtime/github/api/target.ts";
import type { Automation } from "../../automation/automation.ts";
import { checkName } from "../../automation/report-names.ts";
import { polledTriggers } from "../../automation/triggers.ts";
import { factsOf, passesFilters, type RestPrOrIssue } from "../../github/filters.ts";
import { PR_CHANGED } from "../../github/webhook-payload.ts";
import type { PrCursor } from "../../store/cursors.ts";

type KeptPage = PrCursor["pages"][string];

/** A digest of each part of a PR, by the name of the webhook that would tell of a change to it. */
type Marks = Record<string, string>;

export interface PrChange {
  pr: RestPrOrIssue;
  cause: string;
}

const OpenPr = is.object({
  number: is.number,
  title: is.optional(is.string),
  draft: is.optional(is.boolean),
  labels: is.optional(is.array(is.object({ name: is.string }))),
  user: is.nullish(is.object({ login: is.string })),
  base: is.object({ ref: is.string }),
  head: is.object({ sha: is.string }),
  auto_merge: is.anything,
});
type OpenPr = is.Infer<typeof OpenPr>;

/** Reviews, check runs or statuses. */
const States = is.array(
  is.object({
    id: is.number,
    name: is.optional(is.string),
    state: is.optional(is.string),
    status: is.optional(is.string),
    conclusion: is.nullish(is.string),
  }),
);

const PAGE_SIZE = 100;

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 16);

const statesOf = (items: is.Infer<typeof States>): unknown[] =>
  items.map(({ id, state, status, conclusion }) => [id, state, status, conclusion]);

const gistOfPr = ({ number, title, draft = false, labels = [], user, base, head, auto_merge }: OpenPr): OpenPr => ({
  number,
  title: title ?? "",
  draft,
  labels: labels.map(({ name }) => ({ name })),
  user: user ? { login: user.login } : null,
  base: { ref: base.ref },
  head: { sha: head.sha },
  auto_merge: Boolean(auto_merge),
});

/** One look's reads. A page that is as it was at the last look is a 304, which costs no rate limit. */
class Reader {
  readonly pages: PrCursor["pages"] = {};
  readonly #github: GitHub;
  readonly #old: PrCursor["pages"];

  constructor(github: GitHub, old: PrCursor["pages"]) {
    this.#github = github;
    this.#old = old;
  }

  /** The gist of each page. With `mayLack`, a refusal is an answer: some tokens cannot read checks. */
  async read<Body, Gist>(
    path: string,
    shape: is.Shape<Body>,
    gistOf: (body: Body) => Gist,
    mayLack = true,
  ): Promise<Gist[]> {
    const gists: Gist[] = [];
    for (let url: string | undefined = path; url; ) {
      const page: KeptPage = this.pages[url] ?? (await this.#fetch(url, shape, gistOf, mayLack));
      this.pages[url] = page;
      gists.push(page.gist as Gist);
      url = page.next;
    }
    return gists;
  }

  async #fetch<Body>(
    url: string,
    shape: is.Shape<Body>,
    gistOf: (body: Body) => unknown,
    mayLack: boolean,
  ): Promise<KeptPage> {
    const old = this.#old[url];
    // A full last page can stay as it is while another is added after it.
    const mayGrow = Array.isArray(old?.gist) && old.gist.length === PAGE_SIZE && !old.next;
    const answer = await this.#github.get(url, { etag: mayGrow ? undefined : old?.etag });
    if (answer.status === 304 && old) return old;
    if (answer.status === 200)
      return {
        etag: answer.headers.etag,
        next: nextLink(answer),
        gist: gistOf(is.checked(shape, answer.body, `GET ${url}`)),
      };
    if (answer.status >= 500 || !mayLack) throw unexpectedStatus(answer, url);
    return { etag: undefined, next: undefined, gist: answer.status };
  }
}

const marksOf = async (reader: Reader, repo: string, pr: OpenPr, ownCheck: string): Promise<Marks> => {
  const mark = async <Body>(path: string, shape: is.Shape<Body>, gistOf: (body: Body) => unknown): Promise<string> =>
    digest(await reader.read(`/repos/${repo}/${path}?per_page=${PAGE_SIZE}`, shape, gistOf));
  return {
    pull_request: digest(pr),
    pull_request_review: await mark(`pulls/${pr.number}/reviews`, States, statesOf),
    check_run: await mark(`commits/${pr.head.sha}/check-runs`, is.object({ check_runs: States }), ({ check_runs }) =>
      digest(statesOf(check_runs.filter(({ name }) => name !== ownCheck))),
    ),
    status: await mark(`commits/${pr.head.sha}/status`, is.object({ statuses: States }), ({ statuses }) =>
      digest(statesOf(statuses)),
    ),
    push: await mark(
      `git/ref/heads/${encodePath(pr.base.ref)}`,
      is.object({ object: is.object({ sha: is.string }) }),
      ({ object }) => object.sha,
    ),
  };
};

/** The PRs that pass the automation's filters and are not as they were. At the first look that is all of them. */
export const readPrChanges = async (
  github: GitHub,
  repo: string,
  automation: Automation,
  old: PrCursor | undefined,
): Promise<{ cursor: PrCursor; changes: PrChange[] }> => {
  const reader = new Reader(github, old?.pages ?? {});
  const path = `/repos/${repo}/pulls?state=open&sort=created&direction=desc&per_page=${PAGE_SIZE}`;
  const open = (await reader.read(path, is.array(OpenPr), (prs) => prs.map(gistOfPr), false)).flat().reverse();
  const triggers = polledTriggers(automation).filter((trigger) => trigger.github === PR_CHANGED);
  const prs: PrCursor["prs"] = {};
  const changes: PrChange[] = [];
  for (const pr of open.filter((found) => triggers.some((trigger) => passesFilters(trigger, factsOf(found))))) {
    const marks = await marksOf(reader, repo, pr, checkName(automation));
    const cause = Object.keys(marks).find((part) => marks[part] !== old?.prs[pr.number]?.[part]);
    prs[pr.number] = marks;
    if (cause) changes.push({ pr, cause });
  }
  const closed = Object.keys(old?.prs ?? {}).filter((was) => !open.some(({ number }) => number === Number(was)));
  changes.push(...closed.map((number) => ({ pr: { number: Number(number) }, cause: "pull_request.closed" })));
  return { cursor: { pages: reader.pages, prs }, changes };
};
