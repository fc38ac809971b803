import type { FileHandle } from "node:fs/promises";

export type Matcher = (line: string) => boolean;

const CHUNK_BYTES = 256 * 1024;
/** Of a line that has not ended, its last part is kept. */
const LONGEST_OPEN_LINE = 64 * 1024;

const bare = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

export const firstMatch = (lines: string[], matches: Matcher): string | undefined => lines.map(bare).find(matches);

/** Reads a file from some place on, a piece at a time, so that one of any size takes little memory. */
export class LineScanner {
  offset: number;
  readonly #decoder = new TextDecoder();
  #open = "";

  constructor(offset = 0) {
    this.offset = offset;
  }

  /** The first line that matches between where it stopped and `size`. A last line counts before it has ended. */
  async find(file: FileHandle, size: number, matches: Matcher, signal: AbortSignal): Promise<string | undefined> {
    if (this.offset >= size) return undefined;
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    while (this.offset < size) {
      signal.throwIfAborted();
      const { bytesRead } = await file.read(chunk, 0, CHUNK_BYTES, this.offset);
      if (bytesRead === 0) break;
      this.offset += bytesRead;
      const lines = (this.#open + this.#decoder.decode(chunk.subarray(0, bytesRead), { stream: true })).split("\n");
      this.#open = (lines.pop() ?? "").slice(-LONGEST_OPEN_LINE);
      const line = firstMatch(lines, matches);
      if (line !== undefined) return line;
    }
    return this.#open === "" ? undefined : firstMatch([this.#open], matches);
  }
}
