import type { GitHub } from "../../runtime/github/api/client.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { splitRepo } from "../../runtime/github/api/target.ts";
import { inRepository } from "../../runtime/github/pr/fragments.ts";
import type { BatchedReader } from "../github/batched.ts";
import type { Repo } from "../github/repo.ts";
import type { RepositoryFile } from "../store/definitions.ts";

export const REPOSITORY_FILE = ".jouet/automations.toml";

const FIELDS = `databaseId nameWithOwner
  defaultBranchRef{target{oid ... on Commit{file(path:"${REPOSITORY_FILE}"){object{... on Blob{text isTruncated}}}}}}`;
const QUERY = `query($o:String!,$r:String!){repository(owner:$o,name:$r){${FIELDS}}}`;

const Blob = is.object({ text: is.nullish(is.string), isTruncated: is.optional(is.boolean) });
const Tip = is.object({ oid: is.string, file: is.nullish(is.object({ object: is.nullable(Blob) })) });
const Repository = is.object({
  databaseId: is.number,
  nameWithOwner: is.string,
  defaultBranchRef: is.nullable(is.object({ target: Tip })),
});
type Repository = is.Infer<typeof Repository>;
const FileResponse = is.object({ repository: is.nullable(Repository) });

const OwnRepos = is.object({ repositories: is.array(is.object({ id: is.number, full_name: is.string })) });

const readAt = async (github: GitHub, fullName: string): Promise<Repository | null> => {
  const { owner, name } = splitRepo(fullName);
  return (await github.query(QUERY, { o: owner, r: name }, FileResponse)).repository;
};

/** The name may have passed to another repository. The token is for this one alone, and so knows its new name. */
const readById = async (github: GitHub, repo: Repo): Promise<Repository | null> => {
  const named = await readAt(github, repo.name);
  if (named?.databaseId === repo.id) return named;
  const own = await github.find("/installation/repositories", OwnRepos);
  const name = own?.repositories.find(({ id }) => id === repo.id)?.full_name;
  const renamed = name ? await readAt(github, name) : null;
  return renamed?.databaseId === repo.id ? renamed : null;
};

/** The commit comes with the text, so that the routines are read from the same one. */
const fileOf = (repo: Repo, repository: Repository | null): RepositoryFile | undefined => {
  const target = repository?.defaultBranchRef?.target;
  if (!repository || !target) return undefined;
  const blob = target.file?.object;
  const text = blob?.isTruncated || blob?.text === null ? "the file is too large, or is not text" : (blob?.text ?? "");
  return { repo: { ...repo, name: repository.nameWithOwner }, commit: target.oid, text };
};

export const fetchRepositoryFile = async (github: GitHub, repo: Repo): Promise<RepositoryFile | undefined> =>
  fileOf(repo, await readById(github, repo));

/** The files of many repositories. One that failed, or whose name has passed to another, is left out. */
export const fetchRepositoryFiles = async (
  reader: BatchedReader,
  repos: Repo[],
): Promise<{ repo: Repo; file: RepositoryFile | undefined }[]> => {
  const answers = await reader.read(
    repos.map((repo) => ({ repo })),
    { size: 100, lookup: ({ repo }) => inRepository(repo.name, {}, () => FIELDS), shape: Repository },
  );
  return [...answers].flatMap(([{ repo }, repository]) =>
    repository?.databaseId === repo.id ? { repo, file: fileOf(repo, repository) } : [],
  );
};
