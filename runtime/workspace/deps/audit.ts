import { EXIT, JouetError } from "../../base/errors.ts";
import type { Host, Outcome } from "../../base/host.ts";
import { oneLine, plural } from "../../base/text/words.ts";
import { RegistryClient } from "./client/client.ts";
import { type Lockfile, lockfileNames, readLockfiles } from "./lockfiles/index.ts";
import type { LockedPackage } from "./lockfiles/package.ts";
import type { Advisory, PackageVersion } from "./osv/advisory.ts";
import { findAdvisories } from "./osv/query.ts";
import { ECOSYSTEMS, type Ecosystem } from "./packages/ecosystem.ts";
import { OTHER_REGISTRY, privacyOf } from "./privacy/index.ts";
import { hasNpmLogin } from "./privacy/npm.ts";
import { REGISTRIES } from "./registries/index.ts";
import { advisoryLine, MIRROR_HINT } from "./text.ts";

/** @luau */
interface DepsAudit {
  lockfiles: SplitLockfile["summary"][];
  checked: number;
  affected: (PackageVersion & { lockfile: string; advisories: Advisory[] })[];
}

interface SplitLockfile {
  summary: { ecosystem: Ecosystem; path: string; packages: number; private: number };
  open: (PackageVersion & { lockfile: string })[];
  /** All its packages come from another registry, perhaps a mirror, so none was audited. */
  isUnchecked: boolean;
}

const eachOnce = (packages: LockedPackage[]): LockedPackage[] => [
  ...new Map(packages.map((each) => [`${each.name}@${each.version}`, each])).values(),
];

/** Restricted packages on npm's own registry look like any other, but it denies them to a request with no login. */
const isRestricted = async (client: RegistryClient, name: string): Promise<boolean> =>
  name.startsWith("@") && !(await REGISTRIES.npm.lookUp(client, name, undefined));

const splitByPrivacy = async (
  host: Host,
  client: RegistryClient,
  { ecosystem, path, packages }: Lockfile,
): Promise<SplitLockfile> => {
  const privacy = await privacyOf(host, ecosystem);
  const reasons = packages.map(({ name, source }) => privacy(name, source));
  const candidates = eachOnce(packages.filter(({ version }, at) => version && !reasons[at]));
  const mayBeRestricted = ecosystem === "npm" && hasNpmLogin(host);
  const restricted = mayBeRestricted ? await Promise.all(candidates.map(({ name }) => isRestricted(client, name))) : [];
  const open = candidates.filter((_, at) => !restricted[at]);
  const isUnchecked = open.length === 0 && reasons.includes(OTHER_REGISTRY);
  if (isUnchecked) {
    host.output.note(
      `jouet: nothing in ${oneLine(path)} was checked, as it is from another registry\nhint: ${MIRROR_HINT}`,
    );
  }
  const all = eachOnce(packages).length;
  return {
    summary: { ecosystem, path, packages: all, private: all - open.length },
    open: open.map(({ name, version }) => ({ ecosystem, name, version, lockfile: path })),
    isUnchecked,
  };
};

const findLockfiles = async ({ workTree }: Host, ecosystems: readonly Ecosystem[]): Promise<Lockfile[]> => {
  if (!workTree) throw new JouetError("not_found", "this run has no work tree, so it has no lockfile");
  const found = (await Promise.all(ecosystems.map((each) => readLockfiles(workTree, each)))).flat();
  if (found.length > 0) return found;
  throw new JouetError("not_found", `found no lockfile; looked for ${ecosystems.flatMap(lockfileNames).join(", ")}`);
};

export const audit = async (
  args: { ecosystem: Ecosystem | undefined; refresh: boolean },
  host: Host,
): Promise<Outcome<DepsAudit>> => {
  const found = await findLockfiles(host, args.ecosystem ? [args.ecosystem] : ECOSYSTEMS);
  const client = new RegistryClient(host, args.refresh);
  const sorted = await Promise.all(found.map((lockfile) => splitByPrivacy(host, client, lockfile)));
  const lockfiles = sorted.map(({ summary }) => summary);
  const subjects = sorted.flatMap(({ open }) => open);
  const advisories = await findAdvisories(client, subjects);
  const affected = subjects
    .map((subject, at) => ({ ...subject, advisories: advisories[at] ?? [] }))
    .filter((each) => each.advisories.length > 0);
  const lines = [
    ...affected.flatMap((each) => [
      `${each.name} ${each.version} (${each.lockfile})`,
      ...each.advisories.map(advisoryLine),
    ]),
    ...lockfiles.map(
      (each) => `${each.path}: ${plural(each.packages, "package")}, ${each.private} private and not sent`,
    ),
    `${affected.length} affected of ${subjects.length} checked`,
  ];
  const withoutAdvisories = sorted.some(({ isUnchecked }) => isUnchecked) ? EXIT.precondition : EXIT.ok;
  return {
    exitCode: affected.length > 0 ? EXIT.failed : withoutAdvisories,
    json: { lockfiles, checked: subjects.length, affected },
    text: lines.map(oneLine).join("\n"),
  };
};
