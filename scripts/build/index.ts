import { execFileSync } from "node:child_process";
import { cp, mkdir, rename, rm } from "node:fs/promises";
import { writeBillOfMaterials } from "./bill-of-materials.ts";
import { bundle } from "./bundle.ts";
import { bundledPackages } from "./bundled.ts";
import { buildGrammars } from "./grammars.ts";
import { buildLuau } from "./luau.ts";
import { writeNotices } from "./notices.ts";
import { buildProgram } from "./programs.ts";
import { buildRoutines } from "./routines.ts";

const OUT = "dist";
const ENTRIES = {
  joue: "cli/joue.ts",
  jouet: "cli/jouet.ts",
  hook: "cli/hook.ts",
  "hook-runs": "cli/hook-runs.ts",
  action: "action/main.ts",
  library: "cli/library.ts",
  "sqlite-reader": "runtime/workspace/db/sqlite-reader.ts",
  worker: "engine/workers/worker.ts",
};

const READ_PRS = "runtime/github/pr/select.ts";

/** Each program's entry, and the lazily loaded modules that most of its starts need. */
const PROGRAMS = {
  joue: [ENTRIES.joue, "cli/commands/run-routine.ts", "runtime/workspace/git/current.ts", READ_PRS],
  jouet: [ENTRIES.jouet, "cli/commands/primitive.ts"],
  hook: [
    ENTRIES.hook,
    "runtime/base/text/toml.ts",
    ...["session-start", "pre-tool-use", "post-tool-use", "post-edit", "stop"].map((name) => `agents/hooks/${name}.ts`),
  ],
  diag: [
    ENTRIES.jouet,
    "cli/commands/primitive.ts",
    ...["commands", "check/hk/check", "check/hk/result", "check/fallback/check", "check/fallback/parsers"].map(
      (name) => `runtime/workspace/diag/${name}.ts`,
    ),
  ],
  action: [ENTRIES.action, READ_PRS],
};

/** The library's entry names no type from elsewhere, so its one declaration file is enough. */
const writeLibraryTypes = async (): Promise<void> => {
  const flags = [
    "--ignoreConfig",
    "--declaration",
    "--emitDeclarationOnly",
    "--noCheck",
    "--noResolve",
    "--outDir",
    OUT,
  ];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags, ENTRIES.library], { stdio: "inherit" });
  await rename(`${OUT}/library.d.ts`, `${OUT}/library.d.cts`);
};

await rm(OUT, { recursive: true, force: true });
await mkdir(OUT);
const builtins = await buildRoutines(OUT);
await buildLuau(
  OUT,
  Object.entries(builtins).map(([name, { source }]) => ({ name: `${name}.luau`, source })),
);
await buildGrammars(OUT);
await cp("skills", `${OUT}/skills`, { recursive: true });
const metafile = await bundle(ENTRIES, OUT);
for (const [name, modules] of Object.entries(PROGRAMS)) await buildProgram(metafile, OUT, name, modules);
// Only now, since a launcher takes the place of its entry's piece.
for (const name of ["joue", "jouet", "action"]) await cp("scripts/build/launcher.cjs", `${OUT}/${name}.cjs`);
const packages = await bundledPackages(metafile);
await writeNotices(packages, OUT);
await writeBillOfMaterials(packages, OUT);
await writeLibraryTypes();
