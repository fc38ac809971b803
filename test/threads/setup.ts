import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { user, write } from "../support/cli.ts";

export const REF = "acme/widgets#7";

/** A user, and the open PR `REF` from the branch `gears`. */
export const userWithPr = async (options = {}) => {
  const me = await user();
  const pr = me.repo.openPr({ number: 7, head: "gears", ...options });
  const configure = (toml) => write(join(me.home, ".config/jouet/config.toml"), toml);
  return { ...me, pr, configure };
};

/** Makes the user's folder a clone of acme/widgets on `gears`. Gives a function that commits and returns the SHA. */
export const checkOut = ({ cwd, env }) => {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Me", "-c", "user.email=me@example.com", ...args], { cwd, env })
      .toString()
      .trim();
  git("init", "--quiet", "--initial-branch=gears");
  git("remote", "add", "origin", "https://github.com/acme/widgets.git");
  return () => {
    git("commit", "--quiet", "--allow-empty", "--message=Work");
    return git("rev-parse", "HEAD");
  };
};
