import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { upFrom } from "../../../base/fs/paths.ts";
import { decodeText } from "../../../base/text/words.ts";

interface Manifest {
  package?: { name?: string };
  workspace?: { members?: string[]; "default-members"?: string[] };
}

const holdsManifest = (directory: string): boolean => existsSync(join(directory, "Cargo.toml"));

const manifestIn = (directory: string): Manifest => parse(decodeText(readFileSync(join(directory, "Cargo.toml"))));

/** Of cargo's globs only a last `*` is followed. Any other has no manifest, and so the run counts as partial. */
const memberDirectories = (root: string, member: string): string[] => {
  if (!member.endsWith("/*")) return [join(root, member)];
  const parent = join(root, member.slice(0, -"/*".length));
  return readdirSync(parent)
    .map((name) => join(parent, name))
    .filter(holdsManifest);
};

const covers = (cwd: string, packages: string[]): boolean => {
  const directories = upFrom(cwd).filter(holdsManifest);
  const [nearest] = directories;
  const root = directories.find((directory) => manifestIn(directory).workspace);
  if (!nearest || !root) return nearest !== undefined;
  const { package: own, workspace = {} } = manifestIn(root);
  if (packages.length === 0 && nearest === root && !own) return !workspace["default-members"];
  const chosen = packages.length > 0 ? packages : [manifestIn(nearest).package?.name];
  const members = (workspace.members ?? []).flatMap((member) => memberDirectories(root, member));
  return [...(own ? [root] : []), ...members].every((member) => chosen.includes(manifestIn(member).package?.name));
};

/** Whether cargo, run in `cwd` on these packages or on its default ones, takes in every package of the project. */
export const coversWorkspace = (cwd: string, packages: string[]): boolean => {
  try {
    return covers(cwd, packages);
  } catch {
    return false;
  }
};
