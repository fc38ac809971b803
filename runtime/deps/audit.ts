import { EXIT, JouetError } from "../errors.ts";
import type { Host, Outcome } from "../host.ts";
import { oneLine, plural } from "../text/words.ts";
import { Client } from "./client.ts";
import { ECOSYSTEMS, type Ecosystem } from "./ecosystem.ts";
import { type Lockfile, lockfileNames, readLockfile } from "./lockfiles/index.ts";
import type { LockedPackage } from "./lockfiles/package.ts";
import type { Versioned } from "./osv/advisory.ts";
import { findAdvisories } from "./osv/query.ts";
import { OTHER_REGISTRY, privacyOf } from "./privacy/index.ts";
import { advisoryLine, MIRROR_HINT } from "./text.ts";

interface Sorted {
  summary: { ecosystem: Ecosystem; path: string; packages: number; private: number };
  open: (Versioned & { lockfile: string })[];
}

const eachOnce = (packages: LockedPackage[]): LockedPackage[] => [
  ...new Map(packages.map((each) => [`${each.name}@${each.version}`, each])).values(),
];

const sortOut = async (host: Host, { ecosystem, path, packages }: Lockfile): Promise<Sorted> => {
  const privacy = await privacyOf(host, ecosystem);
  const reasons = packages.map(({ name, source }) => privacy(name, source));
  const open = eachOnce(packages.filter(({ version }, at) => version && !reasons[at]));
  if (open.length === 0 && reasons.includes(OTHER_REGISTRY)) {
    host.output.note(
      `jouet: nothing in ${oneLine(path)} was checked, as it is from another registry\nhint: ${MIRROR_HINT}`,
    );
  }
  const all = eachOnce(packages).length;
  return {
    summary: { ecosystem, path, packages: all, private: all - open.length },
    open: open.map(({ name, version }) => ({ ecosystem, name, version, lockfile: path })),
  };
};

const findLockfiles = async ({ workTree }: Host, ecosystems: readonly Ecosystem[]): Promise<Lockfile[]> => {
  if (!workTree) throw new JouetError("not_found", "this run has no work tree, so it has no lockfile");
  const found = (await Promise.all(ecosystems.map((each) => readLockfile(workTree, each)))).flatMap(
    (each) => each ?? [],
  );
  if (found.length > 0) return found;
  throw new JouetError("not_found", `found no lockfile; looked for ${ecosystems.flatMap(lockfileNames).join(", ")}`);
};

export const audit = async (
  args: { ecosystem: Ecosystem | undefined; refresh: boolean },
  host: Host,
): Promise<Outcome> => {
  const found = await findLockfiles(host, args.ecosystem ? [args.ecosystem] : ECOSYSTEMS);
  const sorted = await Promise.all(found.map((lockfile) => sortOut(host, lockfile)));
  const lockfiles = sorted.map(({ summary }) => summary);
  const subjects = sorted.flatMap(({ open }) => open);
  const advisories = await findAdvisories(new Client(host, args.refresh), subjects);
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
  return {
    exitCode: affected.length > 0 ? EXIT.failed : EXIT.ok,
    json: { lockfiles, checked: subjects.length, affected },
    text: lines.map(oneLine).join("\n"),
  };
};
