import type { FileHandle } from "node:fs/promises";

export type Matcher = (line: string) => boolean;

const CHUNK_BYTES = 256 * 1024;
/** The most that is kept of a line that has not ended yet. */
const LONGEST_OPEN_LINE = 64 * 1024;

const TAIL_BYTES = 1024;

const bytesBefore = async (file: FileHandle, offset: number, length: number): Promise<Buffer> => {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset - length);
  return buffer.subarray(0, bytesRead);
};

const bare = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

export const firstMatch = (lines: string[], matches: Matcher): string | undefined => lines.map(bare).find(matches);

/** Reads a file from some place on, a piece at a time, so that one of any size takes little memory. */
export class LineScanner {
  #offset = 0;
  /** What is just before the offset. */
  #tail: Buffer = Buffer.alloc(0);
  readonly #decoder = new TextDecoder();
  #open = "";

  async skipTo(file: FileHandle, offset: number): Promise<void> {
    this.#offset = offset;
    this.#tail = await bytesBefore(file, offset, Math.min(offset, TAIL_BYTES));
  }

  /** Whether the file still holds what was read. Its size cannot tell, if it was emptied and has grown again. */
  async isIntact(file: FileHandle): Promise<boolean> {
    return this.#tail.equals(await bytesBefore(file, this.#offset, this.#tail.length));
  }

  /** The first line that matches between where it stopped and `size`. A last line counts before it has ended. */
  async find(file: FileHandle, size: number, matches: Matcher, signal: AbortSignal): Promise<string | undefined> {
    if (this.#offset >= size) return undefined;
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    while (this.#offset < size) {
      signal.throwIfAborted();
      const { bytesRead } = await file.read(chunk, 0, CHUNK_BYTES, this.#offset);
      if (bytesRead === 0) break;
      this.#offset += bytesRead;
      this.#tail = Buffer.concat([this.#tail, chunk.subarray(0, bytesRead).subarray(-TAIL_BYTES)]).subarray(
        -TAIL_BYTES,
      );
      const lines = (this.#open + this.#decoder.decode(chunk.subarray(0, bytesRead), { stream: true })).split("\n");
      this.#open = (lines.pop() ?? "").slice(-LONGEST_OPEN_LINE);
      const line = firstMatch(lines, matches);
      if (line !== undefined) return line;
    }
    return this.#open === "" ? undefined : firstMatch([this.#open], matches);
  }
}
