import { mkdir, readdir, rm } from "node:fs/promises";
import { bundle } from "./bundle.ts";
import { buildLuau } from "./luau.ts";
import { buildRoutines } from "./routines.ts";

const OUT = "dist";

await mkdir(OUT, { recursive: true });
const builtins = await buildRoutines(OUT);
await buildLuau(
  OUT,
  Object.entries(builtins).map(([name, { source }]) => ({ name: `${name}.luau`, source })),
);
const { outputs } = await bundle({ joue: "cli/joue.ts", jouet: "cli/jouet.ts" }, OUT);
const isStale = (file: string): boolean => file.endsWith(".cjs") && !(`${OUT}/${file}` in outputs);
for (const file of (await readdir(OUT)).filter(isStale)) await rm(`${OUT}/${file}`);
