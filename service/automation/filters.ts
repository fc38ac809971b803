import { GHOST } from "../../runtime/github/actor.ts";
import { sameName } from "../../runtime/github/target.ts";
import { fitsGlob } from "../../runtime/text/glob.ts";
import type { Filters } from "./triggers.ts";

/** A PR or an issue, as both the REST API and a webhook give it. */
export interface RestSubject {
  number: number;
  title?: string;
  state?: string;
  updated_at?: string;
  draft?: boolean;
  merged?: boolean;
  merged_at?: string | null;
  labels?: { name: string }[];
  user?: { login: string } | null;
  base?: { ref: string };
  head?: { sha: string; ref?: string };
}

/** What a trigger's filters are held against. A filter on something that the event lacks is not met. */
export interface Facts {
  labels?: string[];
  branch?: string | undefined;
  author?: string | undefined;
  merged?: boolean;
  draft?: boolean;
}

export const factsOf = ({ labels = [], base, user, merged, merged_at, draft = false }: RestSubject): Facts => ({
  labels: labels.map(({ name }) => name),
  branch: base?.ref,
  author: user?.login,
  merged: Boolean(merged || merged_at),
  draft,
});

export const hasFilters = ({ labels, branches, authors, merged, draft }: Filters): boolean =>
  [labels, branches, authors, merged, draft].some((filter) => filter !== undefined);

export const passes = ({ labels = [], branches, authors, merged, draft }: Filters, facts: Facts): boolean => {
  const { branch, author = GHOST } = facts;
  return (
    labels.every((label) => facts.labels?.some((name) => sameName(name, label))) &&
    (!branches || (branch !== undefined && branches.some((pattern) => fitsGlob(pattern, branch)))) &&
    (!authors ||
      (author !== GHOST && authors.some((login) => sameName(login, author) || sameName(`${login}[bot]`, author)))) &&
    (merged ?? facts.merged) === facts.merged &&
    (draft ?? facts.draft) === facts.draft
  );
};
