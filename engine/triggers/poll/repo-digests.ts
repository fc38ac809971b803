import { groupBy } from "../../../runtime/base/collections.ts";
import { shortDigest } from "../../../runtime/base/text/digest.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import { inRepository } from "../../../runtime/github/pr/fragments.ts";
import type { GitHubContext } from "../../github/access.ts";
import { type BatchedQuery, BatchedReader } from "../../github/batched.ts";
import type { EventFilters } from "../../github/filters.ts";
import type { Repo } from "../../github/repo.ts";
import { MINUTE_MS } from "../../store/entries.ts";
import { CHECK_COUNTS, PR_READS } from "../sweep/fingerprint.ts";
import { listOpenPrs, type OpenPr } from "../sweep/open-prs.ts";

// A conditional request is free, but an ETag is good for one token only, and an App's tokens last an hour. So under an App
// each list that a poll watches costs a request an hour. With many PRs it is cheaper to ask in batches, as the sweep does,
// which repositories have changed, and to poll only those.

/** Less than a sweep's fingerprint, so that a hundred PRs cost one point. `updatedAt` covers labels and reviews. */
const OUTLINE: BatchedQuery<OpenPr, unknown> = {
  size: 100,
  lookup: ({ repo, number, head }) =>
    inRepository(
      repo.name,
      { n: ["Int!", number], h: ["String!", head] },
      (at) => `pullRequest(number:$n${at}){...outline} head:object(expression:$h${at}){...outlineHead}`,
    ),
  fragments: () => ({
    outline: "on PullRequest{number title updatedAt headRefOid reviewDecision baseRef{target{oid}}}",
    outlineHead: `on Commit{${CHECK_COUNTS}}`,
  }),
  shape: is.anything,
};

const HOUR_MS = 60 * MINUTE_MS;
const LISTS_PER_PR = 3;

/** A look costs a point for the labels of 100 repositories, for the PRs of 50, and for the outlines of 100 PRs. */
const isCheaperInBatches = (repos: number, prs: number, everyMs: number): boolean => {
  const pointsPerLook = Math.ceil(repos / 100) + Math.ceil(repos / 50) + Math.ceil(prs / OUTLINE.size);
  return pointsPerLook * (HOUR_MS / everyMs) < repos + LISTS_PER_PR * prs;
};

/** What one automation polls for `pr.changed`. */
export interface PolledChanges {
  triggers: EventFilters[];
  everyMs: number;
}

/** A repository's open PRs that may pass the filters. */
export interface RepoDigest {
  numbers: number[];
  hash: string;
}

/** Reads a digest of each repository's open PRs for one polled trigger, where that is cheaper than polling them all. */
export class RepoDigests {
  readonly #context: GitHubContext;
  /** By `subject`: when batches were found to cost more. They are tried again an hour later. */
  readonly #dearSince = new Map<string, number>();

  constructor(context: GitHubContext) {
    this.#context = context;
  }

  /** By ID, for the repositories of one owner. One that is left out, as when it could not be read, has to be polled. */
  async read(subject: string, repos: Repo[], { triggers, everyMs }: PolledChanges): Promise<Map<number, RepoDigest>> {
    const { access, clock } = this.#context;
    const [first] = repos;
    const isDear = Math.abs(clock.now() - (this.#dearSince.get(subject) ?? -Infinity)) < HOUR_MS;
    // A user's token keeps its ETags.
    if (!first?.installation || repos.length === 1 || isDear) return new Map();

    const reader = new BatchedReader(
      access.client({ repo: first, permissions: PR_READS, spansInstallation: true }, "gate"),
    );
    const prs = await listOpenPrs(
      reader,
      repos.map((repo) => ({ repo, triggers })),
    );
    if (!isCheaperInBatches(repos.length, prs.length, everyMs)) {
      this.#dearSince.set(subject, clock.now());
      return new Map();
    }
    const outlines = groupBy([...(await reader.read(prs, OUTLINE))], ([{ repo }]) => repo.id);
    const digestOf = (id: number): RepoDigest => {
      const own = outlines.get(id) ?? [];
      const hash = shortDigest(JSON.stringify([triggers, own.map(([, outline]) => outline)]));
      return { numbers: own.map(([{ number }]) => number), hash };
    };
    return new Map(repos.filter(({ id }) => !reader.failures.has(id)).map(({ id }) => [id, digestOf(id)]));
  }
}
