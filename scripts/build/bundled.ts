import { readFile } from "node:fs/promises";
import type { Metafile } from "esbuild";
import { GRAMMAR_PACKAGE } from "./grammars.ts";

/** A package that has code in a bundle or in its assets. */
export interface BundledPackage {
  folder: string;
  manifest: { name: string; version: string; license?: string; author?: string | { name?: string } };
}

export const LUAU_PACKAGE = "node_modules/luau-web";

/** The packages in a bundle, taken from what esbuild read, since package.json does not say which are bundled. */
export const bundledPackages = ({ outputs }: Metafile): Promise<BundledPackage[]> => {
  const withWasm = [LUAU_PACKAGE, GRAMMAR_PACKAGE, "node_modules/web-tree-sitter"];
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const withCode = inputs.sort().flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  return Promise.all(
    [...new Set([...withWasm, ...withCode])].map(async (folder) => ({
      folder,
      manifest: JSON.parse(await readFile(`${folder}/package.json`, "utf8")),
    })),
  );
};
