import type { WorkTree } from "../../../base/host.ts";
import type { Ecosystem } from "../packages/ecosystem.ts";
import { filesUpward, type ProjectFile, readProjectFile } from "../packages/project-files.ts";
import type { LockedPackage, LockfileParser } from "./package.ts";

export interface Lockfile {
  ecosystem: Ecosystem;
  /** From the work tree's root. */
  path: string;
  /** The absolute path of the directory that holds it. */
  directory: string;
  packages: LockedPackage[];
}

/** Of two in one directory, the first here gives a package's version. */
const PARSERS: Record<Ecosystem, Record<string, () => Promise<LockfileParser>>> = {
  npm: {
    "package-lock.json": async () => (await import("./npm.ts")).parsePackageLock,
    "pnpm-lock.yaml": async () => (await import("./pnpm.ts")).parsePnpmLock,
    "yarn.lock": async () => (await import("./yarn.ts")).parseYarnLock,
    "bun.lock": async () => (await import("./bun.ts")).parseBunLock,
  },
  cargo: { "Cargo.lock": async () => (await import("./cargo.ts")).parseCargoLock },
  pypi: {
    "uv.lock": async () => (await import("./python.ts")).parseUvLock,
    "poetry.lock": async () => (await import("./python.ts")).parsePoetryLock,
  },
  go: { "go.mod": async () => (await import("./go.ts")).parseGoMod },
};

export const lockfileNames = (ecosystem: Ecosystem): string[] => Object.keys(PARSERS[ecosystem]);

/** A package that is installed in several places is listed once. */
const distinct = (packages: LockedPackage[]): LockedPackage[] => [
  ...new Map(packages.map((each) => [JSON.stringify(each), each])).values(),
];

const parseLockfile = async (workTree: WorkTree, ecosystem: Ecosystem, file: ProjectFile): Promise<Lockfile> => {
  const parse = await (PARSERS[ecosystem][file.name] as () => Promise<LockfileParser>)();
  return { ecosystem, path: file.path, directory: file.directory, packages: distinct(parse(file, workTree)) };
};

/** The ecosystem's nearest lockfile, from the current directory up to the work tree's root. */
export const readLockfile = async (workTree: WorkTree, ecosystem: Ecosystem): Promise<Lockfile | undefined> => {
  const [file] = filesUpward(workTree, lockfileNames(ecosystem));
  return file && parseLockfile(workTree, ecosystem, file);
};

/** The nearest lockfile and those beside it. Any of them may be the one in use, and the others left over. */
export const readLockfiles = async (workTree: WorkTree, ecosystem: Ecosystem): Promise<Lockfile[]> => {
  const names = lockfileNames(ecosystem);
  const [nearest] = filesUpward(workTree, names);
  const files = nearest ? names.flatMap((name) => readProjectFile(workTree.root, nearest.directory, name) ?? []) : [];
  return Promise.all(files.map((file) => parseLockfile(workTree, ecosystem, file)));
};
