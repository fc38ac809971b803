import type { GitHub } from "../../runtime/github/api/client.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { splitRepo } from "../../runtime/github/api/target.ts";
import type { Repo } from "../github/repo.ts";
import type { RepositoryFile } from "../store/definitions.ts";

export const REPOSITORY_FILE = ".jouet/automations.toml";

const QUERY = `query($o:String!,$r:String!,$p:String!){repository(owner:$o,name:$r){databaseId nameWithOwner
  defaultBranchRef{target{oid ... on Commit{file(path:$p){object{... on Blob{text isTruncated}}}}}}
}}`;

const Blob = is.object({ text: is.nullish(is.string), isTruncated: is.optional(is.boolean) });
const Tip = is.object({ oid: is.string, file: is.nullish(is.object({ object: is.nullable(Blob) })) });
const FileResponse = is.object({
  repository: is.nullable(
    is.object({
      databaseId: is.number,
      nameWithOwner: is.string,
      defaultBranchRef: is.nullable(is.object({ target: Tip })),
    }),
  ),
});
type FileResponse = is.Infer<typeof FileResponse>;

const OwnRepos = is.object({ repositories: is.array(is.object({ id: is.number, full_name: is.string })) });

const readAt = async (github: GitHub, fullName: string): Promise<FileResponse["repository"]> => {
  const { owner, name } = splitRepo(fullName);
  return (await github.query(QUERY, { o: owner, r: name, p: REPOSITORY_FILE }, FileResponse)).repository;
};

/** The name may have passed to another repository. The token is for this one alone, and so knows its new name. */
const readById = async (github: GitHub, repo: Repo): Promise<FileResponse["repository"]> => {
  const named = await readAt(github, repo.name);
  if (named?.databaseId === repo.id) return named;
  const own = await github.find("/installation/repositories", OwnRepos);
  const name = own?.repositories.find(({ id }) => id === repo.id)?.full_name;
  const renamed = name ? await readAt(github, name) : null;
  return renamed?.databaseId === repo.id ? renamed : null;
};

/** The commit comes with the text, so that the routines are read from the same one. */
export const fetchRepositoryFile = async (github: GitHub, repo: Repo): Promise<RepositoryFile | undefined> => {
  const repository = await readById(github, repo);
  const target = repository?.defaultBranchRef?.target;
  if (!repository || !target) return undefined;
  const blob = target.file?.object;
  const text = blob?.isTruncated || blob?.text === null ? "the file is too large, or is not text" : (blob?.text ?? "");
  return { repo: { ...repo, name: repository.nameWithOwner }, commit: target.oid, text };
};
