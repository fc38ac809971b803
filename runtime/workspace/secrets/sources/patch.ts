import { StringDecoder } from "node:string_decoder";
import { MAX_FILE_BYTES } from "../../../base/fs/regular-file.ts";
import { encodingOf, SNIFFED_BYTES } from "../../../base/text/encoding.ts";
import { unquote } from "../../git/numstat.ts";
import type { FileLocation } from "../rules/allowlist.ts";
import type { Fragment } from "../rules/rule.ts";
import { oversizedInput, type ScanInput } from "../scanner/scanner.ts";

/** Consecutive added lines. */
export interface LineRun {
  firstLine: number;
  lines: string[];
}

/** The IDs of a file's versions: one before for each parent that has it. */
export interface Blobs {
  before: string[];
  after: string;
}

/** `blobs`: the patch does not tell what was added, and the versions themselves must be read. */
export type AddedContent = ScanInput | ({ kind: "blobs" } & Blobs);

interface AddedFile {
  path: string;
  blobs: Blobs;
  size: number;
  /** The start of the added text. */
  start: string;
  hasNul: boolean;
  runs: LineRun[];
}

export const addLine = (runs: LineRun[], number: number, text: string): void => {
  const last = runs.at(-1);
  if (last && last.firstLine + last.lines.length === number) last.lines.push(text);
  else runs.push({ firstLine: number, lines: [text] });
};

export const partsOf = (runs: LineRun[]): Pick<Fragment, "text" | "firstLine">[] =>
  runs.map(({ firstLine, lines }) => ({ firstLine, text: lines.join("\n") }));

/** From `index OLD..NEW MODE`, or a merge's `index OLD,OLD..NEW`. An ID of zeros stands for no file. */
const blobsIn = (line: string): Blobs => {
  const [before = "", after = ""] = line.split(" ")[1]?.split("..") ?? [];
  return { before: before.split(",").filter((id) => /[^0]/.test(id)), after };
};

/** Whether these lines may be the inside of a key whose BEGIN line was there before, as when a key is replaced. */
const mayBeKeyBody = ({ firstLine, lines }: LineRun): boolean =>
  firstLine > 1 && /^\s*[\w+/]{60,76}={0,2}$/.test(lines[0] ?? "");

const addedTo = ({ blobs, size, start, hasNul, runs }: AddedFile): AddedContent => {
  // It may be UTF-16. That never has three NULs in a row, as most binary files do, so few of those are read again.
  if (hasNul && !start.includes("\0\0\0")) return { kind: "blobs", ...blobs };
  if (size > MAX_FILE_BYTES) return oversizedInput(Buffer.from(start));
  if (runs.some(mayBeKeyBody)) return { kind: "blobs", ...blobs };
  // NULs in a later hunk must not hide the lines around them.
  const parts = partsOf(runs);
  const isBinary = parts[0]?.firstLine === 1 && !encodingOf(Buffer.from(parts[0].text.slice(0, SNIFFED_BYTES)));
  return isBinary ? { kind: "binary" } : { kind: "text", parts };
};

/** Reads `git diff` or `git log --patch` as it comes, and hands on the lines that are added to each file. */
export class PatchReader {
  commits = 0;
  readonly #onFile: (place: FileLocation, added: AddedContent) => void;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  #commit: string | undefined;
  #blobs: Blobs = { before: [], after: "" };
  #file: AddedFile | undefined;
  /** How many marks open each line of a hunk: one for each parent. It is 0 outside a hunk. */
  #marks = 0;
  #line = 0;

  constructor(onFile: (place: FileLocation, added: AddedContent) => void) {
    this.#onFile = onFile;
  }

  write(chunk: Buffer): void {
    const pieces = this.#decoder.write(chunk).split("\n");
    for (const [index, piece] of pieces.entries()) {
      // The file will be skipped, so the rest of so long a line need not be kept.
      if (this.#unfinished.length <= MAX_FILE_BYTES) this.#unfinished += piece;
      if (index === pieces.length - 1) return;
      this.#read(this.#unfinished);
      this.#unfinished = "";
    }
  }

  endFile(): void {
    if (this.#file) this.#onFile({ path: this.#file.path, commit: this.#commit }, addedTo(this.#file));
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
    else if (line.startsWith("index ")) this.#blobs = blobsIn(line);
    else if (line.startsWith("+++ ") && line !== "+++ /dev/null") {
      const path = unquote(line.slice("+++ ".length).replace(/\t$/, "")).slice("b/".length);
      this.#file = { path, blobs: this.#blobs, size: 0, start: "", hasNul: false, runs: [] };
    }
  }

  #readHunkLine(line: string): void {
    const marks = line.slice(0, this.#marks);
    if (!this.#file || marks.includes("-") || marks.startsWith("\\")) return;
    const number = this.#line++;
    // A merge adds only the lines that none of its parents has.
    if (marks !== "+".repeat(this.#marks)) return;
    this.#file.size += line.length;
    const text = line.slice(this.#marks, line.endsWith("\r") ? -1 : undefined).replace(/^\ufeff/, "");
    this.#file.hasNul ||= text.includes("\0");
    if (this.#file.start.length < SNIFFED_BYTES) this.#file.start += `${text.slice(0, SNIFFED_BYTES)}\n`;
    if (this.#file.size <= MAX_FILE_BYTES) addLine(this.#file.runs, number, text);
  }
}
