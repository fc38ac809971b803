import { MAX_FILE_BYTES } from "../../../base/fs/regular-file.ts";
import { textOf } from "../../../base/text/encoding.ts";
import { readOnly } from "../../git/read-only.ts";
import { type GitHost, git } from "../../git/run-git.ts";
import { oversizedInput, type ScanInput } from "../scanner/scanner.ts";
import { addLine, type Blobs, type LineRun, partsOf } from "./patch.ts";

/** Reads a blob from git, keeping no more than the size limit. */
const readBlob = async (host: GitHost, id: string): Promise<Buffer> => {
  const chunks: Buffer[] = [];
  let size = 0;
  await git(readOnly(host), ["cat-file", "blob", id], (chunk) => {
    if (size <= MAX_FILE_BYTES) chunks.push(chunk);
    size += chunk.length;
  });
  return Buffer.concat(chunks);
};

const countLines = (lines: string[]): Map<string, number> => {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
};

/** A key spans lines, and no rule finds a part of one. So a block in which any line is new counts as new whole. */
const markWholeBlocks = (lines: string[], isAdded: boolean[]): void => {
  let begin: number | undefined;
  for (const [at, line] of lines.entries()) {
    if (line.includes("-----BEGIN ")) begin = at;
    if (begin === undefined || !line.includes("-----END ")) continue;
    if (isAdded.slice(begin, at + 1).includes(true)) isAdded.fill(true, begin, at + 1);
    begin = undefined;
  }
};

/** The lines that a file has more often than each of its earlier versions, where the patch does not show enough. */
export const addedToBlob = async (host: GitHost, { before, after }: Blobs): Promise<ScanInput> => {
  const bytes = await readBlob(host, after);
  if (bytes.length > MAX_FILE_BYTES) return oversizedInput(bytes);
  const lines = textOf(bytes)?.split("\n");
  if (!lines) return { kind: "binary" };
  const earlier: Map<string, number>[] = [];
  for (const id of before) earlier.push(countLines(textOf(await readBlob(host, id))?.split("\n") ?? []));
  const counts = countLines(lines);
  const runs: LineRun[] = [];
  const isAdded = lines.map((line) => earlier.every((old) => (old.get(line) ?? 0) < (counts.get(line) ?? 0)));
  markWholeBlocks(lines, isAdded);
  for (const [at, line] of lines.entries()) if (isAdded[at]) addLine(runs, at + 1, line);
  return { kind: "text", parts: partsOf(runs) };
};
