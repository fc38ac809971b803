// Builds dist/, first installing the development dependencies if they are missing.
// They are on a fresh clone, and when npm installs the package globally from a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, "inherit"] });

if (!existsSync("node_modules/tsx") || !existsSync("node_modules/luau-web")) {
  run("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund --prefix .");
  // The service's store is native. An installation gets a copy of its own, so only a clone's is built.
  if (process.env.npm_lifecycle_event !== "prepare") run("npm rebuild better-sqlite3");
}
run(`"${process.execPath}" --import tsx scripts/build/index.ts`);
