import { shortDigest } from "../../runtime/base/text/digest.ts";
import type { Snapshot } from "../../runtime/github/pr/snapshot.ts";
import { type FilterFacts, factsOf, type RestPrOrIssue } from "../github/filters.ts";
import type { Repo } from "../github/repo.ts";

/** A PR at one head, as far as its gates are concerned. */
export interface GatedPr {
  repo: Repo;
  number: number;
  head: string;
  headBranch: string | undefined;
  facts: FilterFacts;
  /** Differs when the title, the labels, the base or the draft state does. */
  fingerprint: string;
  updatedAt: string | undefined;
}

const fingerprintOf = (title: string | undefined, { labels = [], branch, draft }: FilterFacts): string =>
  shortDigest(JSON.stringify([title, labels.toSorted(), branch, draft]));

export const gatedFromSnapshot = (repo: Repo, pr: Snapshot): GatedPr => {
  const facts = {
    labels: pr.labels ?? [],
    branch: pr.base,
    author: pr.author,
    merged: pr.state === "merged",
    draft: pr.state === "draft",
  };
  return {
    repo,
    number: pr.number,
    head: pr.headOid,
    headBranch: pr.head,
    facts,
    fingerprint: fingerprintOf(pr.title, facts),
    updatedAt: pr.updatedAt,
  };
};

export const gatedFromRest = (repo: Repo, pr: RestPrOrIssue | undefined): GatedPr | undefined =>
  pr?.head && {
    repo,
    number: pr.number,
    head: pr.head.sha,
    headBranch: pr.head.ref,
    facts: factsOf(pr),
    fingerprint: fingerprintOf(pr.title, factsOf(pr)),
    updatedAt: pr.updated_at,
  };
