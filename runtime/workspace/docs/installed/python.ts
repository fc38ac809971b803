import { join } from "node:path";
import { JouetError } from "../../../base/errors.ts";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import { canonicalName } from "../../deps/packages/ecosystem.ts";
import { directoriesUpward } from "../../deps/packages/project-files.ts";
import { pythonRoot } from "../api/python.ts";
import { namesIn, sourcesIn } from "../source/sources.ts";
import { notInstalled, type PackageFinder, type Project } from "./finder.ts";

interface Distribution {
  name: string;
  version: string;
  sitePackages: string;
  /** Its `.dist-info` folder. */
  info: string;
}

const isSame = (a: string, b: string): boolean => canonicalName("pypi", a) === canonicalName("pypi", b);

const sitePackagesOf = (environment: string): string[] => [
  ...namesIn(join(environment, "lib")).map((python) => join(environment, "lib", python, "site-packages")),
  join(environment, "Lib/site-packages"),
];

/** The active environment's first. */
const distributionsOf = (project: Project): Distribution[] => {
  const nearby = directoriesUpward(project.workTree).flatMap((path) => [join(path, ".venv"), join(path, "venv")]);
  const environments = project.env.VIRTUAL_ENV ? [project.env.VIRTUAL_ENV, ...nearby] : nearby;
  return environments.flatMap(sitePackagesOf).flatMap((sitePackages) =>
    namesIn(sitePackages).flatMap((info) => {
      const [, name, version] = info.match(/^(.+)-([^-]+)\.dist-info$/) ?? [];
      return name && version ? { name, version, sitePackages, info } : [];
    }),
  );
};

/** The Python files that it installed. Other distributions' files can stand beside them, even in one folder. */
const filesOf = ({ sitePackages, info }: Distribution): string[] => {
  const record = sourcesIn(sitePackages).text(`${info}/RECORD`) ?? "";
  return [...record.matchAll(/^"?((?:[\w-]+\/)*\w+\.pyi?)"?,/gm)].map(([, path = ""]) => path);
};

const provides = (distribution: Distribution, module: string): boolean =>
  filesOf(distribution).some((path) => path.startsWith(`${module}/`) || path.startsWith(`${module}.py`));

export const python: PackageFinder = {
  unlocked: (project) =>
    distributionsOf(project)
      .filter((each, _, all) => all.find(({ name }) => name === each.name) === each)
      .map(({ name, version }): LockedPackage => ({ name, version, source: { kind: "registry" } })),
  meaning(given, locked, project) {
    const named = locked.filter(({ name }) => isSame(name, given));
    if (named.length > 0 || locked.length === 0) return { versions: named, inner: "" };
    // What code imports is often not what the distribution is called, as with `yaml` and PyYAML.
    const providers = distributionsOf(project).filter((each) => provides(each, given.replaceAll(".", "/")));
    return { versions: locked.filter(({ name }) => providers.some((each) => isSame(each.name, name))), inner: given };
  },
  find(versions, project) {
    const copies = distributionsOf(project).filter(({ name }) => isSame(name, versions[0]?.name ?? ""));
    for (const copy of copies) {
      const locked = versions.find(({ version }) => version === "" || version === copy.version);
      if (!locked) continue;
      const files = filesOf(copy);
      if (files.length === 0) {
        throw new JouetError("precondition", `${join(copy.sitePackages, copy.info, "RECORD")} lists no Python files`, {
          hint: "an editable install keeps its sources elsewhere, and a compiled module has none",
        });
      }
      const owned = new Set(files);
      const sources = sourcesIn(copy.sitePackages, (path) => owned.has(path));
      return { locked, sources, root: (reader, inner) => pythonRoot(locked.name, files, inner, reader) };
    }
    const others = copies.map(({ version }) => version);
    throw notInstalled(versions, others, "`uv sync` or `poetry install`, or activate the project's environment");
  },
};
