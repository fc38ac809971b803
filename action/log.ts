import { randomUUID } from "node:crypto";
import { info } from "@actions/core";
import { stripControls } from "../runtime/base/text/words.ts";

/** Logs to standard output only: the runner reads the two streams in no fixed order, and commands are off on this one. */
export const log = (text: string): void => {
  if (text !== "") info(stripControls(text).replace(/\n$/, ""));
};

/** The runner obeys commands anywhere in a line, so it is told to obey none while other people's text is logged. */
export const withCommandsOff = async <T>(work: () => Promise<T>): Promise<T> => {
  const token = randomUUID();
  info(`::stop-commands::${token}`);
  try {
    return await work();
  } finally {
    info(`::${token}::`);
  }
};
