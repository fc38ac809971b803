import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { build, type Metafile, type Plugin, transform } from "esbuild";

/**
 * The Actions toolkit imports undici and Octokit for the sake of functions that we never call, and loading them
 * would double the Action's start. Its modules only define things, so those that nothing uses can be left out.
 */
const dropUnusedToolkit: Plugin = {
  name: "drop-unused-toolkit",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /./ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
      if (pluginData || !/node_modules[\\/]@actions[\\/]/.test(importer)) return undefined;
      return { ...(await resolve(path, { resolveDir, kind, pluginData: "resolving" })), sideEffects: false };
    });
  },
};

/** A CommonJS package that becomes a piece of its own exports only `default`, whatever its types say. */
const assertNoLazyCommonJs = ({ inputs }: Metafile): void => {
  for (const [importer, { imports }] of Object.entries(inputs).filter(([path]) => !path.includes("node_modules"))) {
    const lazy = imports.find(({ kind, path }) => kind === "dynamic-import" && inputs[path]?.format === "cjs");
    if (lazy)
      throw new Error(
        `${importer} imports ${lazy.original} lazily; import it plainly, from a file that is loaded lazily`,
      );
  }
};

/**
 * esbuild only splits ES modules, and Node starts CommonJS several milliseconds sooner.
 * So the code is split as modules, at every `import()`, and each piece is then rewritten to CommonJS.
 */
export const bundle = async (entryPoints: Record<string, string>, outdir: string): Promise<Metafile> => {
  const { outputFiles, metafile } = await build({
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // A native module is installed beside the package, where it can be built.
    external: ["better-sqlite3"],
    // Its ES module asks for `import.meta.url`, which CommonJS lacks.
    alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
    mainFields: ["module", "main"],
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.dirname": "__dirname" },
    legalComments: "none",
    plugins: [dropUnusedToolkit],
    metafile: true,
    write: false,
  });
  assertNoLazyCommonJs(metafile);
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: "cjs",
      platform: "node",
      supported: { "dynamic-import": false },
      banner: '"use strict";',
      // Names stay, for stack traces. Comments go: one character that is not ASCII makes Node read a file far more slowly.
      minifyWhitespace: true,
    });
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, code);
  }
  return metafile;
};
