import { StringDecoder } from "node:string_decoder";
import { unquote } from "../../git/numstat.ts";
import type { Place } from "../rules/allowlist.ts";
import { type Content, MOST_FILE_BYTES, TOO_LARGE } from "../scanner.ts";
import { isBinary } from "./files.ts";

interface AddedFile {
  path: string;
  size: number;
  /** Each is a run of neighbouring lines. */
  runs: { firstLine: number; lines: string[] }[];
}

const contentOf = ({ size, runs }: AddedFile): Content => {
  if (size > MOST_FILE_BYTES) return TOO_LARGE;
  const parts = runs.map(({ firstLine, lines }) => ({ firstLine, text: lines.join("\n") }));
  // A stray NUL in a later hunk must not hide the lines around it.
  return parts[0]?.firstLine === 1 && isBinary(parts[0].text) ? { kind: "binary" } : { kind: "text", parts };
};

/** Reads `git diff` or `git log --patch` as it comes, and hands on the lines that are added to each file. */
export class PatchReader {
  commits = 0;
  readonly #onFile: (place: Place, content: Content) => void;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  #commit: string | undefined;
  #file: AddedFile | undefined;
  /** How many marks open each line of a hunk: one for each parent. It is 0 outside a hunk. */
  #marks = 0;
  #line = 0;

  constructor(onFile: (place: Place, content: Content) => void) {
    this.#onFile = onFile;
  }

  write(chunk: Buffer): void {
    const pieces = this.#decoder.write(chunk).split("\n");
    for (const [index, piece] of pieces.entries()) {
      // The file will be skipped, so the rest of so long a line need not be kept.
      if (this.#unfinished.length <= 2 * MOST_FILE_BYTES) this.#unfinished += piece;
      if (index === pieces.length - 1) return;
      this.#read(this.#unfinished);
      this.#unfinished = "";
    }
  }

  endFile(): void {
    if (this.#file) this.#onFile({ path: this.#file.path, commit: this.#commit }, contentOf(this.#file));
    this.#file = undefined;
    this.#marks = 0;
  }

  #read(line: string): void {
    if (line.startsWith("commit ")) {
      this.endFile();
      this.#commit = line.slice("commit ".length);
      this.commits++;
    } else if (line.startsWith("diff ")) this.endFile();
    else if (line.startsWith("@@")) {
      this.#marks = line.indexOf(" ") - 1;
      this.#line = Number(line.match(/ \+(\d+)/)?.[1]);
    } else if (this.#marks > 0) this.#readHunkLine(line);
    else if (line.startsWith("+++ ") && line !== "+++ /dev/null") {
      const path = unquote(line.slice("+++ ".length).replace(/\t$/, "")).slice("b/".length);
      this.#file = { path, size: 0, runs: [] };
    }
  }

  #readHunkLine(line: string): void {
    const marks = line.slice(0, this.#marks);
    if (!this.#file || marks.includes("-") || marks.startsWith("\\")) return;
    const number = this.#line++;
    // A merge adds only the lines that none of its parents has.
    if (marks !== "+".repeat(this.#marks)) return;
    this.#file.size += line.length;
    if (this.#file.size > MOST_FILE_BYTES) return;
    const text = line.slice(this.#marks, line.endsWith("\r") ? -1 : undefined).replace(/^\ufeff/, "");
    const last = this.#file.runs.at(-1);
    if (last && last.firstLine + last.lines.length === number) last.lines.push(text);
    else this.#file.runs.push({ firstLine: number, lines: [text] });
  }
}
