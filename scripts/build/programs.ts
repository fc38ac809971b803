import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import type { Metafile } from "esbuild";

/** The pieces that these modules are in, and those that they import at once. */
const piecesOf = ({ outputs }: Metafile, modules: string[]): Set<string> => {
  const pieces = new Set(
    modules.map((module) => {
      const [piece] = Object.entries(outputs).find(([, { entryPoint }]) => entryPoint === module) ?? [];
      if (piece) return piece;
      throw new Error(`${module} is neither an entry nor imported lazily`);
    }),
  );
  // The loop also visits the pieces that it adds.
  for (const piece of pieces) {
    for (const { path, kind, external } of outputs[piece]?.imports ?? [])
      if (kind === "import-statement" && !external) pieces.add(path);
  }
  return pieces;
};

/** V8 compiles a function on its first call unless told otherwise, and accepts no code saved under other flags. */
const compileWhole = (source: string, filename: string): Buffer => {
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  setFlagsFromString("--lazy");
  return script.createCachedData();
};

/** Writes what the launcher reads. The first of `modules` is the program's entry; the rest are what it usually goes on to load. */
export const buildProgram = async (
  metafile: Metafile,
  outdir: string,
  name: string,
  modules: string[],
): Promise<void> => {
  const pieces = [...piecesOf(metafile, modules)];
  const keyOf = (piece = ""): string => JSON.stringify(`./${basename(piece)}`);
  const wrapped = await Promise.all(
    pieces.map(
      async (piece) =>
        `${keyOf(piece)}(module, require, __dirname, __filename) {\n${await readFile(piece, "utf8")}},\n`,
    ),
  );
  const source = `({ entry: ${keyOf(pieces[0])}, pieces: {\n${wrapped.join("")}} })\n`;
  await writeFile(`${outdir}/${name}.start`, source);
  await writeFile(
    `${outdir}/${name}.${process.version}-${process.platform}-${process.arch}.bin`,
    compileWhole(source, `${name}.start`),
  );
};
