import { build } from "esbuild";
import { expect, test } from "vitest";

test("doctor in the Action can load no database driver, web framework or native module", async () => {
  const { metafile } = await build({
    entryPoints: ["action/doctor.ts"],
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    metafile: true,
    write: false,
  });
  const packages = Object.entries(metafile.inputs)
    .filter(([path]) => /^(engine|service)\//.test(path))
    .flatMap(([, { imports }]) => imports)
    .filter(({ external, path }) => external && !/^(node:|\.)/.test(path))
    .map(({ path }) => path.replace(/^zod\/.*/, "zod"));
  // An Action installs nothing, so whatever joins this list must be plain JavaScript.
  expect(new Set(packages)).toEqual(new Set(["@octokit/webhooks", "croner", "smol-toml", "zod"]));
});
