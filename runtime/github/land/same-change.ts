import { parsePatch } from "diff";
import type { GitHub } from "../client.ts";
import { unexpectedStatus } from "../failures.ts";
import * as is from "../shape.ts";
import { encodePath } from "../target.ts";

// Tells from GitHub's comparisons whether a merge commit holds anything but its two parents' changes.

/** GitHub lists no more files of a comparison. */
const MOST_FILES = 300;

const ChangedFile = is.object({
  filename: is.string,
  previous_filename: is.nullish(is.string),
  status: is.string,
  sha: is.nullable(is.string),
  changes: is.number,
  /** Absent for a binary file, and for a very large change. */
  patch: is.nullish(is.string),
});
type ChangedFile = is.Infer<typeof ChangedFile>;

const Comparison = is.object({ merge_base_commit: is.object({ sha: is.string }), files: is.array(ChangedFile) });
type Comparison = is.Infer<typeof Comparison>;

const compare = async (github: GitHub, repo: string, base: string, head: string): Promise<Comparison | undefined> => {
  const path = `/repos/${repo}/compare/${encodePath(base)}...${head}?per_page=1`;
  const answer = await github.get(path);
  // 422 is its answer to a comparison that takes too long.
  if ([403, 404, 422].includes(answer.status)) return undefined;
  if (answer.status !== 200) throw unexpectedStatus(answer, path);
  const { files } = is.checked(is.object({ files: is.anything }), answer.body, `GET ${path}`);
  // GitHub may leave the files out.
  return files === undefined ? undefined : is.checked(Comparison, answer.body, `GET ${path}`);
};

/** Neighbouring lines that were removed or added, and the line of the old text where they start. */
interface Edit {
  at: number;
  lines: string[];
}

const editsOf = (patch: string): Edit[] =>
  (parsePatch(patch)[0]?.hunks ?? []).flatMap(({ oldStart, lines }) => {
    const edits: Edit[] = [];
    let [at, edit] = [oldStart, undefined as Edit | undefined];
    for (const line of lines) {
      if (line.startsWith("+") || line.startsWith("-")) {
        edit ??= { at, lines: [] };
        if (edit.lines.push(line) === 1) edits.push(edit);
      } else if (!line.startsWith("\\")) edit = undefined;
      if (!line.startsWith("+") && !line.startsWith("\\")) at++;
    }
    return edits;
  });

const growthOf = ({ lines }: Edit): number => lines.reduce((sum, line) => sum + (line.startsWith("+") ? 1 : -1), 0);

/** Where `edits` belong once `others` have been made to the same text. */
const shifted = (edits: Edit[], others: Edit[]): Edit[] =>
  edits.map(({ at, lines }) => ({
    at: others.reduce((line, other) => (other.at < at ? line + growthOf(other) : line), at),
    lines,
  }));

const isEqual = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** `unknown` is where GitHub does not show enough to tell. */
export type Likeness = "same" | "different" | "unknown";

export interface MergeCommit {
  repo: string;
  /** The branch that the second parent must be from. */
  base: string;
  oid: string;
  parents: [head: string, base: string];
}

/**
 * Whether the PR makes the same change after this merge as before it. With `byPlace`, the lines of a file that both
 * sides changed must also stand where they stood, which costs one more request.
 */
export const compareChange = async (github: GitHub, merge: MergeCommit, byPlace: boolean): Promise<Likeness> => {
  const { repo, oid, parents } = merge;
  const [head, base] = parents;
  const after = await compare(github, repo, merge.base, oid);
  if (after && after.merge_base_commit.sha !== base) return "different";
  const before = after && (await compare(github, repo, base, head));
  if (!before) return "unknown";
  const namesOf = ({ files }: Comparison): unknown =>
    files.map(({ filename, previous_filename, status }) => [filename, previous_filename, status]);
  if (!isEqual(namesOf(before), namesOf(after))) return "different";

  let isSure = after.files.length < MOST_FILES;
  let ofBase: Promise<Comparison | undefined> | undefined;
  for (const [at, file] of after.files.entries()) {
    const was = before.files[at] as ChangedFile;
    if (file.sha === was.sha && file.patch === was.patch && file.changes === was.changes) continue;
    if (!file.patch || !was.patch) {
      isSure = false;
      continue;
    }
    const [now, then] = [editsOf(file.patch), editsOf(was.patch)];
    const linesOf = (edits: Edit[]): string[][] => edits.map(({ lines }) => lines);
    if (!isEqual(linesOf(now), linesOf(then))) return "different";
    if (!byPlace) continue;
    ofBase ??= compare(github, repo, head, base);
    const { patch } =
      (await ofBase)?.files.find(({ filename }) => filename === (was.previous_filename ?? was.filename)) ?? {};
    if (!patch) isSure = false;
    else if (!isEqual(now, shifted(then, editsOf(patch)))) return "different";
  }
  return isSure ? "same" : "unknown";
};
