import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, inTemporaryFolder, run } from "./commands.ts";

/** Whether the registry has this commit's package. It throws if the version is there and came from anything else. */
export const isPublished = (name: string, version: string, commit: string): boolean => {
  const spec = `${name}@${version}`;
  const { status, stdout, stderr, error } = spawnSync("npm", ["view", spec, "--json"], { encoding: "utf8" });
  if (status !== 0) {
    if (/"code": *"E404"/.test(stdout ?? "")) return false;
    throw new Error(`cannot ask the registry about ${spec}: ${error?.message ?? stderr.trim()}`);
  }
  // Some versions of npm print nothing for a version that a package lacks.
  if (stdout.trim() === "") return false;
  if ([JSON.parse(stdout)].flat()[0].gitHead === commit) return true;
  throw new Error(`the registry already has ${spec}, and not from this release; raise the version, or rename a fork`);
};

/** Packs the tagged commit and not the checkout, so that the package and the Action come from the same build. */
const pack = (commit: string, folder: string): string => {
  const [archive, source] = [join(folder, "source.tar"), join(folder, "source")];
  mkdirSync(source);
  git("archive", "--output", archive, commit);
  run("tar", ["-xf", archive, "-C", source]);
  // Without `scripts`, whose `prepare` would build again. `gitHead` is how a later attempt knows this package.
  const path = join(source, "package.json");
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(path, `${JSON.stringify({ ...manifest, gitHead: commit }, null, 2)}\n`);
  return join(folder, run("npm", ["pack", source, "--pack-destination", folder]));
};

export const publishPackage = (commit: string, distTag: string): void =>
  inTemporaryFolder((folder) => {
    const args = ["publish", pack(commit, folder), "--provenance", "--access", "public", "--tag", distTag];
    execFileSync("npm", args, { stdio: ["ignore", process.stderr, "inherit"] });
  });
