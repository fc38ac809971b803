import { createHash } from "node:crypto";
import { type GitHub, nextLink } from "../../../runtime/github/api/client.ts";
import { unexpectedStatus } from "../../../runtime/github/api/failures.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import { encodePath } from "../../../runtime/github/api/target.ts";
import { isQueueBranch } from "../../../runtime/github/pr/queue-branches.ts";
import type { Automation } from "../../automation/automation.ts";
import { checkName } from "../../automation/report-names.ts";
import { polledTriggers } from "../../automation/triggers.ts";
import { factsOf, passesFilters, type RestPrOrIssue } from "../../github/filters.ts";
import { PR_CHANGED } from "../../github/webhook-payload.ts";
import type { PrCursor } from "../../store/cursors.ts";

type KeptPage = PrCursor["pages"][string];

/** A digest of each part of a PR, by the name of the webhook that would tell of a change to it. */
type Fingerprints = Record<string, string>;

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
  head: is.object({ sha: is.string, ref: is.optional(is.string) }),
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

const summarizePr = ({ number, title, draft = false, labels = [], user, base, head, auto_merge }: OpenPr): OpenPr => ({
  number,
  title: title ?? "",
  draft,
  labels: labels.map(({ name }) => ({ name })),
  user: user ? { login: user.login } : null,
  base: { ref: base.ref },
  // Only the name of a branch of the queue is kept, so that no other PR's fingerprint depends on it.
  head: { sha: head.sha, ...(isQueueBranch(head.ref) && { ref: head.ref as string }) },
  auto_merge: Boolean(auto_merge),
});

/** Reads the pages of one poll. A page that has not changed since the last is a 304, which costs no rate limit. */
class PageReader {
  readonly pages: PrCursor["pages"] = {};
  readonly #github: GitHub;
  readonly #old: PrCursor["pages"];

  constructor(github: GitHub, old: PrCursor["pages"]) {
    this.#github = github;
    this.#old = old;
  }

  /** A summary of each page. With `mayBeRefused`, a refusal is no error, because some tokens cannot read checks. */
  async read<Body, Summary>(
    path: string,
    shape: is.Shape<Body>,
    summarize: (body: Body) => Summary,
    mayBeRefused = true,
  ): Promise<Summary[]> {
    const summaries: Summary[] = [];
    for (let url: string | undefined = path; url; ) {
      const page: KeptPage = this.pages[url] ?? (await this.#fetch(url, shape, summarize, mayBeRefused));
      this.pages[url] = page;
      summaries.push(page.gist as Summary);
      url = page.next;
    }
    return summaries;
  }

  async #fetch<Body>(
    url: string,
    shape: is.Shape<Body>,
    summarize: (body: Body) => unknown,
    mayBeRefused: boolean,
  ): Promise<KeptPage> {
    const old = this.#old[url];
    // A full last page can stay as it is while another is added after it.
    const mayGrow = Array.isArray(old?.gist) && old.gist.length === PAGE_SIZE && !old.next;
    const response = await this.#github.get(url, { etag: mayGrow ? undefined : old?.etag });
    if (response.status === 304 && old) return old;
    if (response.status === 200)
      return {
        etag: response.headers.etag,
        next: nextLink(response),
        gist: summarize(is.checked(shape, response.body, `GET ${url}`)),
      };
    if (response.status >= 500 || !mayBeRefused) throw unexpectedStatus(response, url);
    return { etag: undefined, next: undefined, gist: response.status };
  }
}

const fingerprintsOf = async (
  reader: PageReader,
  repo: string,
  pr: OpenPr,
  ownCheck: string,
): Promise<Fingerprints> => {
  const fingerprint = async <Body>(
    path: string,
    shape: is.Shape<Body>,
    summarize: (body: Body) => unknown,
  ): Promise<string> => digest(await reader.read(`/repos/${repo}/${path}?per_page=${PAGE_SIZE}`, shape, summarize));
  return {
    pull_request: digest(pr),
    pull_request_review: await fingerprint(`pulls/${pr.number}/reviews`, States, statesOf),
    check_run: await fingerprint(
      `commits/${pr.head.sha}/check-runs`,
      is.object({ check_runs: States }),
      ({ check_runs }) => digest(statesOf(check_runs.filter(({ name }) => name !== ownCheck))),
    ),
    status: await fingerprint(`commits/${pr.head.sha}/status`, is.object({ statuses: States }), ({ statuses }) =>
      digest(statesOf(statuses)),
    ),
    push: await fingerprint(
      `git/ref/heads/${encodePath(pr.base.ref)}`,
      is.object({ object: is.object({ sha: is.string }) }),
      ({ object }) => object.sha,
    ),
  };
};

/** The PRs that pass the automation's filters and have changed. At the first poll that is all of them. */
export const readPrChanges = async (
  github: GitHub,
  repo: string,
  automation: Automation,
  old: PrCursor | undefined,
): Promise<{ cursor: PrCursor; changes: PrChange[] }> => {
  const reader = new PageReader(github, old?.pages ?? {});
  const path = `/repos/${repo}/pulls?state=open&sort=created&direction=desc&per_page=${PAGE_SIZE}`;
  const open = (await reader.read(path, is.array(OpenPr), (prs) => prs.map(summarizePr), false)).flat().reverse();
  const triggers = polledTriggers(automation).filter((trigger) => trigger.github === PR_CHANGED);
  const prs: PrCursor["prs"] = {};
  const changes: PrChange[] = [];
  for (const pr of open.filter(
    (found) => !isQueueBranch(found.head?.ref) && triggers.some((trigger) => passesFilters(trigger, factsOf(found))),
  )) {
    const fingerprints = await fingerprintsOf(reader, repo, pr, checkName(automation));
    const cause = Object.keys(fingerprints).find((part) => fingerprints[part] !== old?.prs[pr.number]?.[part]);
    prs[pr.number] = fingerprints;
    if (cause) changes.push({ pr, cause });
  }
  const closed = Object.keys(old?.prs ?? {}).filter((was) => !open.some(({ number }) => number === Number(was)));
  changes.push(...closed.map((number) => ({ pr: { number: Number(number) }, cause: "pull_request.closed" })));
  return { cursor: { pages: reader.pages, prs }, changes };
};
