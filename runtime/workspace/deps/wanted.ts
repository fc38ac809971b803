import { JouetError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { shorten } from "../../base/text/words.ts";
import { type Lockfile, lockfileNames, readLockfile } from "./lockfiles/index.ts";
import { splitSpec } from "./lockfiles/npm-spec.ts";
import type { LockedPackage } from "./lockfiles/package.ts";
import { canonicalName, ECOSYSTEMS, type Ecosystem } from "./packages/ecosystem.ts";
import { filesUpward } from "./packages/project-files.ts";
import { type PrivacyCheck, privacyOf } from "./privacy/index.ts";
import { REGISTRIES } from "./registries/index.ts";

/** A package that someone asked about, and what the project knows of it. */
export interface RequestedPackage {
  ecosystem: Ecosystem;
  name: string;
  given: string | undefined;
  lockedVersions: string[];
  lockfile: string | undefined;
  whyPrivate: string | undefined;
}

const MANIFESTS: Record<Ecosystem, string[]> = {
  npm: ["package.json"],
  cargo: ["Cargo.toml"],
  pypi: ["pyproject.toml", "requirements.txt", "setup.py"],
  go: [],
};

const LONGEST = 300;
const VERSION = /^\w[\w.+!-]*$/;
const PREFIXES = ECOSYSTEMS.map((each) => `${each}:`).join(", ");

const parseWord = (word: string): { prefix: Ecosystem | undefined; name: string; given: string | undefined } => {
  if (word.length > LONGEST) throw new JouetError("usage", `\`${shorten(word, 40)}\` is too long for a package`);
  const [, written, rest = word] = word.match(/^(\w+):(.*)$/s) ?? [];
  const prefix = ECOSYSTEMS.find((each) => each === written?.toLowerCase());
  if (written && !prefix) throw new JouetError("usage", `\`${written}:\` is not one of ${PREFIXES}`);
  const [name, given] = splitSpec(rest);
  if (given && !VERSION.test(given)) throw new JouetError("usage", `\`${given}\` is not one exact version`);
  return { prefix, name, given: given || undefined };
};

const entriesOf = (lockfile: Lockfile | undefined, name: string): LockedPackage[] => {
  if (!lockfile) return [];
  const wanted = canonicalName(lockfile.ecosystem, name);
  const named = lockfile.packages.filter((each) => canonicalName(lockfile.ecosystem, each.name) === wanted);
  return named.length > 0 ? named : lockfile.packages.filter(({ alias }) => alias === name);
};

const memoized = <T>(make: (ecosystem: Ecosystem) => T): ((ecosystem: Ecosystem) => T) => {
  const made: Partial<Record<Ecosystem, T>> = {};
  return (ecosystem) => {
    made[ecosystem] ??= make(ecosystem);
    return made[ecosystem];
  };
};

/** A Go package is as private as the module that it is in. */
const whyPrivateIn = (
  privacy: PrivacyCheck,
  lockfile: Lockfile | undefined,
  name: string,
  entries: LockedPackage[],
): string | undefined => {
  const around = (lockfile?.packages ?? []).filter((each) => name.startsWith(`${each.name}/`));
  const sources = entries.length > 0 ? entries : [...around, { name, source: { kind: "registry" as const } }];
  return sources.map((each) => privacy(each.name, each.source)).find(Boolean);
};

/** Reads each `[ECOSYSTEM:]NAME[@VERSION]`. */
export const findWanted = (host: Host, words: string[]): Promise<RequestedPackage[]> => {
  const { workTree } = host;
  const lockfileOf = memoized(async (ecosystem) => workTree && readLockfile(workTree, ecosystem));
  const privacyFor = memoized((ecosystem) => privacyOf(host, ecosystem));
  const isUsed = memoized(
    (each) => !!workTree && !filesUpward(workTree, [...MANIFESTS[each], ...lockfileNames(each)]).next().done,
  );

  const ecosystemOf = async (name: string): Promise<Ecosystem> => {
    const lockfiles = await Promise.all(ECOSYSTEMS.map(lockfileOf));
    const locking = ECOSYSTEMS.filter((_, at) => entriesOf(lockfiles[at], name).length > 0);
    const [only, ...others] = locking.length > 0 ? locking : ECOSYSTEMS.filter(isUsed);
    if (only && others.length === 0) return only;
    throw new JouetError("usage", `cannot tell which registry \`${name}\` is in`, {
      hint: `put one of ${PREFIXES} before it`,
    });
  };

  return Promise.all(
    words.map(parseWord).map(async ({ prefix, name: written, given }) => {
      const ecosystem = prefix ?? (await ecosystemOf(written));
      const lockfile = await lockfileOf(ecosystem);
      const entries = entriesOf(lockfile, written);
      const name = entries[0]?.name ?? written;
      if (!REGISTRIES[ecosystem].names.test(name))
        throw new JouetError("usage", `\`${name}\` is not a name that ${ecosystem} allows`);
      return {
        ecosystem,
        name,
        given,
        lockedVersions: [...new Set(entries.map(({ version }) => version))].filter((each) => VERSION.test(each)),
        lockfile: entries.length > 0 ? lockfile?.path : undefined,
        whyPrivate: whyPrivateIn(await privacyFor(ecosystem), lockfile, name, entries),
      };
    }),
  );
};
