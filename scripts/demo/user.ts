import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Repository, Simulator } from "../../fixtures/github/index.ts";

export const DIST = join(import.meta.dirname, "../../dist");

/** Someone with an empty home and a simulated GitHub. Nothing of the real environment reaches them but its PATH. */
export interface User {
  home: string;
  /** An empty folder until `checkOut`. */
  cwd: string;
  env: Record<string, string>;
  sim: Simulator;
  url: string;
  repo: Repository;
}

export const withUser = async <T>(use: (user: User) => Promise<T>): Promise<T> => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "jouet-")));
  const remove = (): void => rmSync(home, { recursive: true, force: true });
  const interrupted = (): never => {
    remove();
    process.exit(130);
  };
  const cwd = join(home, "widgets");
  const sim = new Simulator();
  process.once("SIGINT", interrupted);
  try {
    mkdirSync(cwd);
    const url = await sim.listen();
    const env = {
      PATH: process.env.PATH ?? "",
      HOME: home,
      JOUET_SYSTEM_DIR: join(home, "system"),
      JOUET_GITHUB_API_URL: url,
      JOUET_GITHUB_TOKEN: "simulated-token",
      GIT_CONFIG_NOSYSTEM: "1",
    };
    return await use({ home, cwd, env, sim, url, repo: sim.repo("acme/widgets") });
  } finally {
    process.off("SIGINT", interrupted);
    await sim.close();
    remove();
  }
};

/** `path` is from the user's home. Gives the full path. */
export const save = ({ home }: User, path: string, text: string): string => {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
};

const git = ({ cwd, env }: User, ...args: string[]): string =>
  execFileSync("git", ["-c", "user.name=Me", "-c", "user.email=me@example.com", ...args], { cwd, env })
    .toString()
    .trim();

/** Gives the new commit's SHA. */
export const commit = (user: User, message: string): string => {
  git(user, "commit", "--quiet", "--allow-empty", "--message", message);
  return git(user, "rev-parse", "HEAD");
};

/** Makes the user's folder a clone of the repository, on `branch`. Gives the SHA of its one commit. */
export const checkOut = (user: User, branch: string): string => {
  git(user, "init", "--quiet", `--initial-branch=${branch}`);
  git(user, "remote", "add", "origin", `${user.repo.url}.git`);
  return commit(user, "Start");
};
