import { fitsGlob } from "../../runtime/base/text/glob.ts";
import { GHOST } from "../../runtime/github/api/actor.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { sameName } from "../../runtime/github/api/target.ts";
import type { Filters } from "./triggers.ts";

/** A PR or an issue, as both the REST API and a webhook give it. */
export const RestSubject = is.object({
  number: is.number,
  title: is.optional(is.string),
  state: is.optional(is.string),
  updated_at: is.optional(is.string),
  draft: is.optional(is.boolean),
  merged: is.optional(is.boolean),
  merged_at: is.nullish(is.string),
  labels: is.optional(is.array(is.object({ name: is.string }))),
  user: is.nullish(is.object({ login: is.string })),
  base: is.optional(is.object({ ref: is.string })),
  head: is.optional(is.object({ sha: is.string, ref: is.optional(is.string) })),
});
export type RestSubject = is.Infer<typeof RestSubject>;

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
