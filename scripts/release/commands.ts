import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives the output. A failure throws, with what the program said in the message. */
export const run = (program: string, args: string[], env: NodeJS.ProcessEnv = {}): string =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", env: { ...process.env, ...env } }).trim();

export const git = (...args: string[]): string => run("git", args);

export const inTemporaryFolder = <T>(work: (folder: string) => T): T => {
  const folder = mkdtempSync(join(tmpdir(), "jouet-release-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
};
