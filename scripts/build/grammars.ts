import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { GRAMMARS } from "../../runtime/workspace/code/syntax/file-types.ts";

const SOURCES = "runtime/workspace/code";
export const GRAMMAR_PACKAGE = "node_modules/@vscode/tree-sitter-wasm";

/** The highest quality saves a fifth more, and takes twenty seconds. */
const compress = (bytes: Buffer): Promise<Buffer> =>
  promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } });

/** Writes tree-sitter, its grammars and our queries, with a digest that keeps one build from reading another's index. */
export const buildGrammars = async (outdir: string): Promise<void> => {
  const folder = `${outdir}/grammars`;
  const digest = createHash("sha256");
  await mkdir(folder);
  const binaries = [
    ["tree-sitter", "node_modules/web-tree-sitter/web-tree-sitter.wasm"] as const,
    ...Object.keys(GRAMMARS).map((name) => [name, `${GRAMMAR_PACKAGE}/wasm/tree-sitter-${name}.wasm`] as const),
  ];
  for (const [name, path] of binaries) {
    const compressed = await compress(await readFile(path));
    digest.update(compressed);
    await writeFile(`${folder}/${name}.wasm.br`, compressed);
  }
  for (const file of (await readdir(SOURCES, { recursive: true })).filter((name) => name.includes(".")).sort()) {
    const source = await readFile(join(SOURCES, file));
    digest.update(source);
    if (file.endsWith(".scm")) await writeFile(`${folder}/${basename(file)}`, source);
  }
  await writeFile(`${folder}/digest`, digest.digest("hex"));
};
