import { writeSync } from "node:fs";
import { stripControls } from "../text/words.ts";

export const STDOUT = 1;
export const STDERR = 2;

export const isTerminal = (fd: number): boolean => process.getBuiltinModule("node:tty").isatty(fd);

/** Writes straight to a descriptor, since setting up `process.stdout` costs a tenth of Node's start-up. */
export const writeRaw = (fd: number, text: string): void => {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // The reader has left, as `head` does.
      if (code === "EPIPE") return;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
};

/** Text may be other people's, so it never reaches a terminal with its control characters. */
export const writeText = (fd: number, text: string): void => writeRaw(fd, stripControls(text));
