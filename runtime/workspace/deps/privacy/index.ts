import type { Host } from "../../../base/host.ts";
import { fitsWildcard } from "../../../base/text/glob.ts";
import type { PackageSource } from "../lockfiles/package.ts";
import { canonicalName, type Ecosystem } from "../packages/ecosystem.ts";
import { privateModules } from "./go.ts";
import { registrySettings } from "./npm.ts";
import { listIn } from "./settings.ts";

/** Why a package must not be named to any service, or nothing if it is public. */
export type PrivacyCheck = (name: string, source: PackageSource) => string | undefined;

export const OTHER_REGISTRY = "it is from another registry";

const PUBLIC_REGISTRIES: Record<Ecosystem, string[]> = {
  npm: ["registry.npmjs.org", "registry.yarnpkg.com"],
  cargo: ["github.com/rust-lang/crates.io-index", "index.crates.io"],
  pypi: ["pypi.org/simple", "pypi.python.org/simple"],
  go: [],
};

const BY_SOURCE: Record<PackageSource["kind"], string | undefined> = {
  registry: undefined,
  git: "it is from git",
  url: "it is from a URL",
  path: "it is from a path",
  workspace: "it is part of the project",
  replaced: "it is replaced",
};

const asPrefix = (url: string): string => url.replace(/^https?:\/\//, "").replace(/\/?$/, "/");

export const privacyOf = async (host: Pick<Host, "env" | "workTree">, ecosystem: Ecosystem): Promise<PrivacyCheck> => {
  const prefixes = [...PUBLIC_REGISTRIES[ecosystem], ...listIn(host.env.JOUET_DEPS_MIRRORS)].map(asPrefix);
  const isPublic = (url: string): boolean => prefixes.some((prefix) => asPrefix(url).startsWith(prefix));
  const listed = listIn(host.env.JOUET_DEPS_PRIVATE).map((pattern) => canonicalName(ecosystem, pattern));
  const settings = ecosystem === "npm" ? await registrySettings(host) : [];
  const otherScopes = new Set(settings.filter(({ url }) => !isPublic(url)).map(({ scope }) => scope));
  const isPrivateModule = ecosystem === "go" ? privateModules(host.env) : undefined;
  return (name, source) => {
    if (source.kind !== "registry") return BY_SOURCE[source.kind];
    if (listed.some((pattern) => fitsWildcard(pattern, canonicalName(ecosystem, name))))
      return "JOUET_DEPS_PRIVATE names it";
    if (isPrivateModule?.(name)) return "Go's settings say that it is private";
    if (otherScopes.has(name.toLowerCase().split("/")[0])) return "its scope has a registry of its own";
    return (source.url ? isPublic(source.url) : !otherScopes.has(undefined)) ? undefined : OTHER_REGISTRY;
  };
};
