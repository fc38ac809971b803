import { execFile } from "node:child_process";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const RELATIVE_IMPORT = /(?:from |import\()"(\.[^"]*)"/g;

const declarationOf = (source: string): string => source.replace(/\.ts$/, ".d.ts");

/** Writes the type declarations of the entries, and of the files whose types those name. */
export const writeDeclarations = async (entries: string[], outdir: string): Promise<void> => {
  const all = `${outdir}-all`;
  const flags = `--ignoreConfig --declaration --emitDeclarationOnly --noCheck --strict --module nodenext --target es2023
    --stripInternal --types node --rootDir . --outDir ${all}`.split(/\s+/);
  await promisify(execFile)(process.execPath, ["node_modules/typescript/bin/tsc", ...flags, ...entries]);
  const needed = new Set(entries.map(declarationOf));
  // The loop also visits the files that it adds.
  for (const file of needed) {
    for (const format of ["import", "require"]) await cp(join(all, file), join(outdir, format, file));
    for (const [, path = ""] of (await readFile(join(all, file), "utf8")).matchAll(RELATIVE_IMPORT))
      if (path.endsWith(".ts")) needed.add(join(dirname(file), declarationOf(path)));
  }
  await rm(all, { recursive: true });
  // TypeScript takes the kind of module that a declaration describes from the nearest package.json.
  await writeFile(`${outdir}/require/package.json`, '{ "type": "commonjs" }\n');
};
