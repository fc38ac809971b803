import { cp, readdir, readFile, writeFile } from "node:fs/promises";
import { decodeText } from "../../runtime/base/text/words.ts";
import { routineNames } from "../../runtime/routine/file-names.ts";
import { describe } from "../../runtime/routine/routine.ts";
import type { Builtins } from "../../runtime/routine/sources/builtin.ts";

/** Writes the built-in routines with their headers read, and their fixtures and the templates beside them. */
export const buildRoutines = async (outdir: string): Promise<Builtins> => {
  const builtins: Builtins = {};
  for (const name of routineNames(await readdir("routines"))) {
    const source = decodeText(await readFile(`routines/${name}.luau`));
    const { header, spec } = await describe(name, source);
    builtins[name] = { header: { ...header, usage: [] }, spec, source };
  }
  await writeFile(`${outdir}/routines.json`, JSON.stringify(builtins));
  for (const folder of ["fixtures", "templates"])
    await cp(`routines/${folder}`, `${outdir}/routines/${folder}`, { recursive: true });
  return builtins;
};
