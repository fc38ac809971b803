import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { build, type Metafile, transform } from "esbuild";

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
    mainFields: ["module", "main"],
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.dirname": "__dirname" },
    legalComments: "none",
    metafile: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: "cjs",
      platform: "node",
      supported: { "dynamic-import": false },
      banner: '"use strict";',
    });
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, code, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return metafile;
};
