import { readFileSync } from "node:fs";
import { Script } from "node:vm";

export type Compile = (source: string, filename: string) => Script;

export const compileAfresh: Compile = (source, filename) => new Script(source, { filename });

/**
 * Runs a program from the chunks in `folder`. A start needs 50 to 90 of them, and `require` would make it an eighth
 * slower by searching for each. Packages and Node's own modules are left to `require`.
 */
export const runChunks = (folder: string, entry: string, compile: Compile): void => {
  const modules = new Map<string, { exports: unknown }>();
  const load = (name: string): unknown => {
    if (!name.startsWith("./")) return require(name);
    const known = modules.get(name);
    if (known) return known.exports;
    const [filename, chunk] = [folder + name.slice(1), { exports: {} }];
    modules.set(name, chunk);
    const source = `(function (module, require, __dirname) {${readFileSync(filename, "utf8")}\n})`;
    try {
      // The assets are in the launcher's folder, wherever the chunks are.
      compile(source, filename).runInThisContext()(chunk, load, __dirname);
    } catch (error) {
      // A chunk whose package is missing must fail again when it is next asked for, and not seem loaded.
      modules.delete(name);
      throw error;
    }
    return chunk.exports;
  };
  load(`./${entry}.cjs`);
};
