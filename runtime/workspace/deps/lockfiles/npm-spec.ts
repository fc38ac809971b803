import type { LockedPackage, PackageSource } from "./package.ts";

/** `@scope/name@REST` as its name and the rest. */
export const splitSpec = (spec: string): [name: string, rest: string] => {
  const at = spec.indexOf("@", 1);
  return at < 0 ? [spec, ""] : [spec.slice(0, at), spec.slice(at + 1)];
};

export const isVersion = (text: string): boolean => /^\d+\.\d+\.\d+[\w.+-]*$/.test(text);

/** Where a package comes from, by what a lockfile has in place of its version or as its address. */
export const sourceOf = (location: string): PackageSource => {
  if (isVersion(location)) return { kind: "registry" };
  if (/^(workspace|root):/.test(location)) return { kind: "workspace", location };
  if (/^(git|ssh|bitbucket|gist)|^https:\/\/codeload\.|\.git(#|$)|#commit=/.test(location))
    return { kind: "git", location };
  if (!/^https?:/.test(location)) return { kind: "path", location };
  // Every npm registry keeps its tarballs under `NAME/-/`.
  return location.includes("/-/") ? { kind: "registry", url: location } : { kind: "url", location };
};

export const installedAs = (alias: string, locked: LockedPackage): LockedPackage =>
  alias === locked.name ? locked : { ...locked, alias };
