import * as is from "../../github/api/shape.ts";
import { lookUp, PRS_A_REQUEST } from "../../github/pr/batch.ts";
import { inRepository } from "../../github/pr/fragments.ts";
import { QUEUE_PREFIX } from "../../github/pr/queue-branches.ts";
import type { Queue } from "./queue.ts";

const TEXTS = "... on Tree{entries{object{... on Blob{text}}}}";
const Entry = is.object({ object: is.nullable(is.object({ text: is.nullish(is.string) })) });
const Folder = is.nullable(
  is.object({ object: is.nullable(is.object({ oid: is.string, entries: is.nullish(is.array(Entry)) })) }),
);

/** Such a workflow may start fewer jobs for a draft, as with a smaller matrix, and that shows as no skip. */
const mayRunLessForDrafts = (workflow: string): boolean =>
  /\.draft\b/.test(workflow) && !workflow.includes(QUEUE_PREFIX);

/** Those of the heads for which a change of the workflow files is the only known reason that the candidate lacks a job. */
export const outdatedHeadsOf = async (
  { github, repo, options }: Queue,
  candidate: string,
  heads: string[],
): Promise<string[]> => {
  const lookups = [candidate, ...heads].map((commit, place) =>
    inRepository(
      repo,
      { e: ["String!", `${commit}:.github/workflows`] },
      (at) => `object(expression:$e${at}){oid ${place === 0 ? TEXTS : ""}}`,
    ),
  );
  const [own, ...theirs] = (await lookUp(github, lookups, () => ({}), PRS_A_REQUEST)).map(
    ({ value, request }) => is.checked(Folder, value ?? null, request)?.object,
  );
  if (!options.push_only && own?.entries?.some(({ object }) => mayRunLessForDrafts(object?.text ?? ""))) return [];
  return heads.filter((_, at) => theirs[at]?.oid !== own?.oid);
};
