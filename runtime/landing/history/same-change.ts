import { parsePatch } from "diff";
import { once } from "../../base/once.ts";
import type { GitHub } from "../../github/api/client.ts";
import * as is from "../../github/api/shape.ts";
import { encodePath } from "../../github/api/target.ts";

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
  // 422 is GitHub's answer to a comparison that takes too long, and it may also leave the files out.
  const body = await github.find(path, is.object({ files: is.anything }), [403, 404, 422]);
  return body?.files === undefined ? undefined : is.checked(Comparison, body, `GET ${path}`);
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

/** What the base did to one file since the PR left it. */
type BaseChange = ChangedFile | "none" | "unknown";

/** `after` is absent where the PR no longer changes the file, which is right only if the base has made that change. */
const compareFile = (
  before: ChangedFile,
  after: ChangedFile | undefined,
  ofBase: BaseChange,
  byPlace: boolean,
): Likeness => {
  if (ofBase === "none") return "different";
  if (ofBase === "unknown") return "unknown";
  if (!after && ofBase.sha === before.sha && ofBase.status === before.status) return "same";
  if (!before.patch || !ofBase.patch || (after && !after.patch)) return "unknown";
  const theirs = editsOf(ofBase.patch);
  const made = new Set(theirs.map((edit) => JSON.stringify(edit)));
  const left = editsOf(before.patch).filter((edit) => !made.has(JSON.stringify(edit)));
  const [expected, found] = [shifted(left, theirs), editsOf(after?.patch ?? "")];
  // A diff may put the same lines one place up or down, so places are only compared where they have to be.
  const compared = (edits: Edit[]): unknown => (byPlace ? edits : edits.map(({ lines }) => lines));
  return isEqual(compared(expected), compared(found)) ? "same" : "different";
};

/** GitHub's answer also has addresses, which name the commit. */
const essenceOf = (file: ChangedFile | undefined): unknown =>
  file && [file.previous_filename, file.status, file.sha, file.changes, file.patch];

const oldName = ({ previous_filename, filename }: ChangedFile): string => previous_filename ?? filename;

/**
 * Whether the PR makes the same change after this merge as before it, less what the base has made too.
 * With `byPlace`, the lines of a file that both sides changed must also stand where they stood.
 */
export const compareChange = async (github: GitHub, merge: MergeCommit, byPlace: boolean): Promise<Likeness> => {
  const { repo, oid, parents } = merge;
  const [head, base] = parents;
  const after = await compare(github, repo, merge.base, oid);
  if (after && after.merge_base_commit.sha !== base) return "different";
  const before = after && (await compare(github, repo, base, head));
  if (!before || Math.max(before.files.length, after.files.length) >= MOST_FILES) return "unknown";

  const readBase = once(() => compare(github, repo, head, base));
  const baseChangeOf = async (file: ChangedFile): Promise<BaseChange> => {
    const { files } = (await readBase()) ?? {};
    const found = files?.find((each) => oldName(each) === oldName(file));
    return found ?? (files && files.length < MOST_FILES ? "none" : "unknown");
  };

  const unexplained = new Map(after.files.map((file) => [file.filename, file]));
  const likenesses: Likeness[] = [];
  for (const was of before.files) {
    const isUntouched = isEqual(essenceOf(was), essenceOf(unexplained.get(was.filename)));
    const ofBase = isUntouched ? "none" : await baseChangeOf(was);
    // The base may have renamed it.
    const name = typeof ofBase === "object" && !unexplained.has(was.filename) ? ofBase.filename : was.filename;
    likenesses.push(isUntouched ? "same" : compareFile(was, unexplained.get(name), ofBase, byPlace));
    unexplained.delete(name);
  }
  if (unexplained.size > 0 || likenesses.includes("different")) return "different";
  return likenesses.includes("unknown") ? "unknown" : "same";
};
