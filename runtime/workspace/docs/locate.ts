import { JouetError, toJouetError } from "../../base/errors.ts";
import type { Env, WorkTree } from "../../base/host.ts";
import { nearest } from "../../base/text/nearest.ts";
import { lockfileNames, readLockfile } from "../deps/lockfiles/index.ts";
import type { LockedPackage } from "../deps/lockfiles/package.ts";
import type { Ecosystem } from "../deps/packages/ecosystem.ts";
import { cargo } from "./installed/cargo.ts";
import type { InstalledPackage, PackageFinder, PackageMatch, Project } from "./installed/finder.ts";
import { go } from "./installed/go.ts";
import { npm } from "./installed/npm.ts";
import { python } from "./installed/python.ts";
import type { DocsLanguage } from "./languages.ts";
import { DOCS_LANGUAGES } from "./languages.ts";

const LANGUAGES: Record<DocsLanguage, { ecosystem: Ecosystem; finder: PackageFinder }> = {
  rust: { ecosystem: "cargo", finder: cargo },
  ts: { ecosystem: "npm", finder: npm },
  python: { ecosystem: "pypi", finder: python },
  go: { ecosystem: "go", finder: go },
};

interface Candidate extends PackageMatch {
  language: DocsLanguage;
  lockfile: string | undefined;
  locked: LockedPackage[];
  project: Project;
}

export interface LocatedPackage extends Omit<InstalledPackage, "note"> {
  language: DocsLanguage;
  lockfile: string | undefined;
  inner: string;
  notes: string[];
}

const candidateIn = async (language: DocsLanguage, name: string, workTree: WorkTree, env: Env): Promise<Candidate> => {
  const { ecosystem, finder } = LANGUAGES[language];
  const lockfile = await readLockfile(workTree, ecosystem);
  const project = { workTree, env, directory: lockfile?.directory ?? workTree.cwd };
  const locked = lockfile?.packages ?? finder.unlocked?.(project) ?? [];
  return { language, lockfile: lockfile?.path, locked, project, ...finder.meaning(name, locked, project) };
};

const placeOf = ({ lockfile }: Candidate): string => lockfile ?? "the virtual environment";

const unknownPackage = (name: string, candidates: Candidate[]): JouetError => {
  const searched = candidates.filter(({ lockfile, locked }) => lockfile || locked.length > 0);
  if (searched.length === 0) {
    const names = candidates.flatMap(({ language }) => lockfileNames(LANGUAGES[language].ecosystem));
    return new JouetError("not_found", `no lockfile here or above says which \`${name}\` the project uses`, {
      hint: `it reads ${names.join(", ")}`,
    });
  }
  const names = searched.flatMap(({ locked }) => locked.map((each) => each.alias ?? each.name));
  const [near] = nearest(name, names);
  return new JouetError("not_found", `no package \`${name}\` in ${searched.map(placeOf).join(" or ")}`, {
    hint: near && `did you mean \`${near}\`?`,
  });
};

/** A lockfile that cannot be read matters only if no other has the package. */
const choose = async (name: string, tries: Promise<Candidate>[]): Promise<Candidate> => {
  const settled = await Promise.allSettled(tries);
  const candidates = settled.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  const having = candidates.filter(({ versions }) => versions.length > 0);
  if (having.length > 1) {
    throw new JouetError("usage", `\`${name}\` is in ${having.map(placeOf).join(" and in ")}`, {
      hint: `add ${having.map(({ language }) => `--lang ${language}`).join(" or ")}`,
    });
  }
  if (having[0]) return having[0];
  const failed = settled.find((each) => each.status === "rejected");
  throw failed ? toJouetError(failed.reason) : unknownPackage(name, candidates);
};

const bare = (version: string): string => version.replace(/^v/, "");

const newestFirst = (a: LockedPackage, b: LockedPackage): number =>
  b.version.localeCompare(a.version, "en", { numeric: true });

const wantedVersions = (candidate: Candidate, name: string, version: string | undefined): LockedPackage[] => {
  const names = [...new Set(candidate.versions.map((each) => each.alias ?? each.name))];
  if (names.length > 1)
    throw new JouetError("usage", `\`${name}\` could be ${names.join(" or ")}`, { hint: "name one in full" });
  const foreign = candidate.versions.filter(({ source }) => source.kind !== "workspace");
  if (foreign.length === 0)
    throw new JouetError("precondition", `${names[0]} is this project's own code, and no dependency`, {
      hint: "`jouet graph symbols` searches the project",
    });
  const wanted = foreign.filter((each) => version === undefined || bare(each.version) === bare(version));
  if (wanted.length > 0) return wanted.length > 1 ? wanted.sort(newestFirst) : wanted;
  const locked = foreign.map((each) => each.version).join(" and ");
  throw new JouetError("not_found", `${placeOf(candidate)} has ${names[0]} ${locked}, not ${version}`);
};

/** The installed sources of `NAME` or `NAME@VERSION`, at a version that the project locked. */
export const locate = async (
  pkg: string,
  lang: DocsLanguage | undefined,
  workTree: WorkTree,
  env: Env,
): Promise<LocatedPackage> => {
  const [, name, version] = pkg.match(/^(@?[^@]+)(?:@(.+))?$/) ?? [];
  if (!name) throw new JouetError("usage", `\`${pkg}\` is no package; write NAME or NAME@VERSION`);
  const tries = (lang ? [lang] : DOCS_LANGUAGES).map((language) => candidateIn(language, name, workTree, env));
  const candidate = await choose(name, tries);
  const { language, lockfile, inner, project, locked } = candidate;
  const wanted = wantedVersions(candidate, name, version);
  const { note, ...installed } = LANGUAGES[language].finder.find(wanted, project, locked);
  const others = [...new Set(wanted.map((each) => each.version))].filter((each) => each !== installed.locked.version);
  const also = others.length > 0 ? `also locked: ${others.map((each) => `${name}@${each}`).join(", ")}` : undefined;
  return { ...installed, language, lockfile, inner, notes: [note, also].filter((each) => each !== undefined) };
};
