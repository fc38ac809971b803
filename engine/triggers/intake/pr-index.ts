import { Cache } from "../../../runtime/base/cache.ts";
import { prsOfEvent } from "../../../runtime/github/event/event.ts";
import type { Access } from "../../github/access.ts";
import { RestPrOrIssue } from "../../github/filters.ts";
import type { Repo } from "../../github/repo.ts";
import { commitOf, type WebhookPayload } from "../../github/webhook-payload.ts";

/** A commit's checks end in a burst, and each event would ask the same. */
const FRESH_MS = 5000;

/** The PRs that events are about, and what filters need to know of them. */
export class PrIndex {
  readonly #access: Access;
  readonly #numbers = new Cache<number[]>(FRESH_MS);
  readonly #prs = new Cache<RestPrOrIssue | undefined>(FRESH_MS);

  constructor(access: Access) {
    this.#access = access;
  }

  /** After any change to one of the repository's PRs. */
  forget({ id }: Repo): void {
    this.#numbers.forget(`${id} `);
    this.#prs.forget(`${id} `);
  }

  numbersOf(repo: Repo, name: string, hook: WebhookPayload): Promise<number[]> {
    const find = (): Promise<number[]> => prsOfEvent(async () => this.#access.reader(repo), name, hook, repo.name);
    const commit = commitOf(hook);
    // Two branches can be at one commit.
    const work = hook.check_run ?? hook.check_suite ?? hook.workflow_run;
    const listed = work?.pull_requests?.map((pr) => pr?.number);
    return commit ? this.#numbers.get(`${repo.id} ${name} ${commit} ${work?.head_branch} ${listed}`, find) : find();
  }

  read(repo: Repo, number: number): Promise<RestPrOrIssue | undefined> {
    return this.#prs.get(`${repo.id} ${number}`, () =>
      this.#access.reader(repo).find(`/repos/${repo.name}/pulls/${number}`),
    );
  }

  /** Oldest first. */
  async open(repo: Repo, base?: string): Promise<RestPrOrIssue[]> {
    const path = `/repos/${repo.name}/pulls?state=open&sort=created&direction=asc&per_page=100${base ? `&base=${encodeURIComponent(base)}` : ""}`;
    return this.#access.reader(repo).list(path, RestPrOrIssue);
  }
}
