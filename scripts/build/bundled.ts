import { readFile } from "node:fs/promises";
import type { Metafile } from "esbuild";
import { GRAMMAR_PACKAGE } from "./grammars.ts";

/** A package that has code in dist/. */
export interface BundledPackage {
  folder: string;
  /** Its files that esbuild read. There are none for a package whose wasm the build copies. */
  sources: string[];
  manifest: { name: string; version: string; license?: string; author?: string | { name?: string } };
}

export const LUAU_PACKAGE = "node_modules/luau-web";

/** Taken from what the build read, since package.json lists these and the test tools alike as development dependencies. */
export const bundledPackages = ({ outputs }: Metafile): Promise<BundledPackage[]> => {
  const sourcesByFolder = new Map<string, string[]>([
    [LUAU_PACKAGE, []],
    [GRAMMAR_PACKAGE, []],
  ]);
  const inputs = new Set(Object.values(outputs).flatMap((output) => Object.keys(output.inputs)));
  for (const input of [...inputs].sort()) {
    const folder = input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/)?.[0];
    if (!folder) continue;
    const sources = sourcesByFolder.get(folder) ?? [];
    sources.push(input);
    sourcesByFolder.set(folder, sources);
  }
  return Promise.all(
    [...sourcesByFolder].map(async ([folder, sources]) => ({
      folder,
      sources,
      manifest: JSON.parse(await readFile(`${folder}/package.json`, "utf8")),
    })),
  );
};
