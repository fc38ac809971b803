import { JouetError } from "../../../base/errors.ts";
import type { Env, WorkTree } from "../../../base/host.ts";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import type { SourceReader } from "../source/reader.ts";
import type { Sources } from "../source/sources.ts";
import type { NamedItem } from "../source/tree.ts";

export interface Project {
  workTree: WorkTree;
  env: Env;
  /** The lockfile's directory, or the current one if there is no lockfile. */
  directory: string;
}

/** What a name means in one ecosystem. */
export interface PackageMatch {
  /** Each version that is locked. */
  versions: LockedPackage[];
  /** The rest of a name that goes on into the package, as `cors` in `hono/cors`. */
  inner: string;
}

export interface InstalledPackage {
  locked: LockedPackage;
  sources: Sources;
  note?: string | undefined;
  /** The package, or the module in it that `inner` names, as its users' code sees it. */
  root(reader: SourceReader, inner: string): Promise<NamedItem>;
}

/** Where one ecosystem installs its packages. */
export interface PackageFinder {
  /** What stands in for a lockfile, where there can be none. */
  unlocked?(project: Project): LockedPackage[];
  meaning(name: string, locked: LockedPackage[], project: Project): PackageMatch;
  /** One of these versions of a package. It throws if none is installed. */
  find(versions: LockedPackage[], project: Project, locked: LockedPackage[]): InstalledPackage;
}

export const notInstalled = (versions: LockedPackage[], others: string[], install: string): JouetError => {
  const wanted = `${versions[0]?.name} ${versions.map(({ version }) => version).join(" or ")}`.trim();
  const fault = others.length > 0 ? `${[...new Set(others)].join(" and ")} is installed` : "is not installed";
  return new JouetError("precondition", `${wanted} is locked, but ${fault}`, { hint: `run ${install}` });
};

/** A name or a version that becomes part of a path must not be able to leave it. */
export const assertPlain = (text: string, shape: RegExp): void => {
  if (!shape.test(text) || text.split("/").some((part) => /^\.*$/.test(part)))
    throw new JouetError("usage", `the lockfile has ${JSON.stringify(text)}, which is no package's name or version`);
};
