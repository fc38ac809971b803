import { nonEmpty } from "../../base/collections.ts";
import { EXIT, JouetError } from "../../base/errors.ts";
import type { Host, Outcome } from "../../base/host.ts";
import { distance } from "../../base/text/nearest.ts";
import { oneLine } from "../../base/text/words.ts";
import { RegistryClient } from "./client/client.ts";
import type { Advisory } from "./osv/advisory.ts";
import { findAdvisories } from "./osv/query.ts";
import type { Ecosystem } from "./packages/ecosystem.ts";
import { highestVersion } from "./packages/versions.ts";
import { OTHER_REGISTRY } from "./privacy/index.ts";
import { REGISTRIES } from "./registries/index.ts";
import type { Release } from "./registries/registry.ts";
import { advisoryLine, MIRROR_HINT } from "./text.ts";
import { findWanted, type RequestedPackage } from "./wanted.ts";

/** @luau */
type DepsInfo = { packages: PackageInfo[] };

type RegistryStatus =
  | { private: true; version: string | undefined }
  | { not_found: true; suggestions: string[] | undefined }
  | { version_not_found: true; version: string; latest: string }
  | PublishedPackage;
type PublishedPackage = Release & {
  latest: string;
  registry_name: string | undefined;
  advisories?: Advisory[] | undefined;
};
type PackageIdentity = {
  ecosystem: Ecosystem;
  name: string;
  lockfile: string | undefined;
  notes: string[] | undefined;
};
/** @luau */
type PackageInfo = PackageIdentity & RegistryStatus;

const MOST_EDITS = 2;
/** A package with fewer downloads is not suggested, since it may itself be typosquatting. */
const LEAST_DOWNLOADS = 10_000;

const suggestionsFor = async (client: RegistryClient, { ecosystem, name }: RequestedPackage): Promise<string[]> => {
  const found = await REGISTRIES[ecosystem].search?.(client, name).catch((error: unknown) => {
    // Suggestions are optional, so a failed search is ignored.
    if (error instanceof JouetError && error.code === "remote") return [];
    throw error;
  });
  return (found ?? [])
    .filter(
      (each) =>
        each.recentDownloads >= LEAST_DOWNLOADS && each.name !== name && distance(name, each.name) <= MOST_EDITS,
    )
    .sort((a, b) => b.recentDownloads - a.recentDownloads)
    .map((each) => each.name);
};

const registryStatusOf = async (client: RegistryClient, wanted: RequestedPackage): Promise<RegistryStatus> => {
  const version = wanted.given ?? highestVersion(wanted.lockedVersions);
  if (wanted.whyPrivate) return { private: true, version };
  const listing = await REGISTRIES[wanted.ecosystem].lookUp(client, wanted.name, version);
  if (!listing) return { not_found: true, suggestions: nonEmpty(await suggestionsFor(client, wanted)) };
  const { name, latest, release } = listing;
  if (!release) return { version_not_found: true, version: version ?? latest, latest };
  return { latest, ...release, registry_name: name === wanted.name ? undefined : name };
};

const identityOf = ({ ecosystem, name, lockfile, lockedVersions, whyPrivate }: RequestedPackage): PackageIdentity => {
  const notes = [
    whyPrivate && `not looked up: ${whyPrivate}`,
    whyPrivate === OTHER_REGISTRY && MIRROR_HINT,
    lockedVersions.length > 1 && `locked at ${lockedVersions.join(", ")}`,
  ];
  return { ecosystem, name, lockfile, notes: nonEmpty(notes.filter((note) => typeof note === "string")) };
};

const isPublished = (info: PackageInfo): info is PackageIdentity & PublishedPackage => "registry_name" in info;

const statusLines = (info: PackageInfo): string[] => {
  const title = `${info.ecosystem}:${info.name}`;
  if ("private" in info) return [`${title}: private`];
  if ("not_found" in info)
    return [`${title}: not found${info.suggestions ? `; did you mean ${info.suggestions.join(" or ")}?` : ""}`];
  if (!isPublished(info)) return [`${title}: there is no version ${info.version}; the latest is ${info.latest}`];
  const { version, latest, license, repository, yanked, yanked_reason, deprecated, advisories = [] } = info;
  return [
    [`${title} ${version}`, version === latest ? "(latest)" : `(latest ${latest})`, license, repository]
      .filter(Boolean)
      .join("  "),
    ...(yanked ? [`  yanked${yanked_reason ? `: ${yanked_reason}` : ""}`] : []),
    ...(deprecated ? [`  deprecated: ${deprecated}`] : []),
    ...advisories.map(advisoryLine),
  ];
};

const exitCodeOf = (info: PackageInfo): number => {
  if (isPublished(info)) return info.advisories || info.yanked || info.deprecated ? EXIT.failed : EXIT.ok;
  return "private" in info ? EXIT.ok : EXIT.not_found;
};

export const info = async (args: { packages: string[]; refresh: boolean }, host: Host): Promise<Outcome<DepsInfo>> => {
  const client = new RegistryClient(host, args.refresh);
  const wanted = await findWanted(host, args.packages);
  const packages = await Promise.all(
    wanted.map(
      async (each): Promise<PackageInfo> => ({ ...identityOf(each), ...(await registryStatusOf(client, each)) }),
    ),
  );
  const published = packages.filter(isPublished);
  const advisories = await findAdvisories(
    client,
    published.map((each) => ({ ...each, name: each.registry_name ?? each.name })),
  );
  for (const [at, each] of published.entries()) each.advisories = nonEmpty(advisories[at] ?? []);
  const lines = packages.flatMap((each) => [...statusLines(each), ...(each.notes ?? []).map((note) => `  ${note}`)]);
  return { exitCode: Math.max(...packages.map(exitCodeOf)), json: { packages }, text: lines.map(oneLine).join("\n") };
};
