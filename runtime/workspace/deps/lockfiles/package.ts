import type { WorkTree } from "../../../base/host.ts";
import type { ProjectFile } from "../packages/project-files.ts";

export type PackageSource =
  /** Without a URL where the lockfile leaves the choice of registry to the package manager's settings. */
  | { kind: "registry"; url?: string | undefined }
  /** `location` is a URL or a path, as the lockfile has it. A replaced Go module's is a path or `MODULE@VERSION`. */
  | { kind: "git" | "url" | "path" | "workspace" | "replaced"; location: string };

export interface LockedPackage {
  /** Its name in its registry. */
  name: string;
  /** Empty where the lockfile has none, as for most workspace members. */
  version: string;
  source: PackageSource;
  /** The name that it is installed under, where an npm alias makes that another. */
  alias?: string | undefined;
}

export type LockfileParser = (file: ProjectFile, workTree: WorkTree) => LockedPackage[];
