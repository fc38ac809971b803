import { join } from "node:path";
import * as z from "zod/mini";
import { homeOf } from "../../../base/directories.ts";
import { validate } from "../../../base/text/json.ts";
import { parseToml } from "../../../base/text/toml.ts";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import { canonicalName } from "../../deps/packages/ecosystem.ts";
import { rustRoot } from "../api/rust.ts";
import { foldersUnder, namesIn, sourcesIn } from "../source/sources.ts";
import { assertPlain, notInstalled, type PackageFinder, type Project } from "./finder.ts";

const text = z.catch(z.optional(z.string()), undefined);
const Manifest = z.object({
  // The version is a table where a git checkout takes it from its workspace.
  package: z.optional(z.object({ name: text, version: text })),
  lib: z.optional(z.object({ name: text, path: text })),
});

/** Each folder of the checkouts of that commit, since a repository can hold many crates. */
function* checkoutsOf(location: string, cargoHome: string): Generator<string> {
  const commit = location.match(/#([0-9a-f]{40,64})$/)?.[1];
  const checkouts = join(cargoHome, "git/checkouts");
  for (const repository of namesIn(checkouts)) {
    for (const short of namesIn(join(checkouts, repository)).filter((name) => commit?.startsWith(name))) {
      const checkout = sourcesIn(join(checkouts, repository, short));
      const folders = foldersUnder(checkout, "", (name) => !name.startsWith(".") && name !== "target");
      for (const folder of folders)
        if (checkout.isFile(join(folder, "Cargo.toml"))) yield join(checkout.directory, folder);
    }
  }
}

function* placesOf({ name, version, source }: LockedPackage, { env, directory }: Project): Generator<string> {
  assertPlain(name, /^[\w-]+$/);
  assertPlain(version, /^[\w.+-]+$/);
  yield* [`${name}-${version}`, name].map((folder) => join(directory, "vendor", folder));
  const home = homeOf(env);
  const cargoHome = env.CARGO_HOME || (home && join(home, ".cargo"));
  if (!cargoHome) return;
  const registries = join(cargoHome, "registry/src");
  if (source.kind === "git") yield* checkoutsOf(source.location, cargoHome);
  else yield* namesIn(registries).map((registry) => join(registries, registry, `${name}-${version}`));
}

export const cargo: PackageFinder = {
  meaning(name, locked) {
    const versions = locked.filter((each) => canonicalName("cargo", each.name) === canonicalName("cargo", name));
    return { versions, inner: "" };
  },
  find(versions, project) {
    const others: string[] = [];
    for (const locked of versions) {
      for (const place of placesOf(locked, project)) {
        const sources = sourcesIn(place);
        const path = join(place, "Cargo.toml");
        const { package: crate, lib } = validate(Manifest, parseToml(sources.text("Cargo.toml") ?? "", path), path);
        if (crate?.name !== locked.name) continue;
        const name = lib?.name ?? locked.name.replaceAll("-", "_");
        if (crate.version === undefined || crate.version === locked.version)
          return { locked, sources, root: (reader) => rustRoot(name, lib?.path ?? "src/lib.rs", reader) };
        others.push(crate.version);
      }
    }
    throw notInstalled(versions, others, "`cargo fetch`");
  },
};
