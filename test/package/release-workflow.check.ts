import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { PROJECT_REPO } from "../../runtime/base/project.ts";
import { git } from "../action/runner.ts";
import { ROOT, scratch, start, write } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { copyOfSource } from "./source.ts";
import { bareOrigin, MANIFEST, NPM_TOKEN, prebuiltSqlite, script, standInRegistry } from "./stand-ins.ts";

const WORKFLOW = parse(readFileSync(join(ROOT, ".github/workflows/release.yml"), "utf8"));

/** The workflow's `npm test` finds only these. The first needs the native module, and both need the build. */
const KEPT_TESTS = ["db/sqlite.test.ts", "package/contents.test.ts"];

const sourceWithFewTests = () => {
  const source = copyOfSource(scratch());
  for (const name of readdirSync(join(source, "test"), { recursive: true }))
    if (name.endsWith(".test.ts") && !KEPT_TESTS.includes(name)) rmSync(join(source, "test", name));
  git(source, "commit", "--all", "--message=Keep few tests");
  return source;
};

/** act's flags that put a few lines of shell in place of each action that the workflow uses. */
const standInActions = (origin, registry) => {
  const [artifacts, nodeBin] = [scratch(), scratch()];
  // Node 24 runs TypeScript by itself. An older one is lent tsx, which brings no other package within reach.
  const loader = process.features.typescript ? "" : `--import "${join(ROOT, "node_modules/tsx/dist/loader.mjs")}"`;
  script(
    join(nodeBin, "node"),
    `case "$1" in *.ts) exec "${process.execPath}" ${loader} "$@";; esac\nexec "${process.execPath}" "$@"`,
  );
  const input = (name) => `"\${{ inputs.${name} }}"`;
  const scripts = {
    "actions/checkout": `git clone --quiet $([ ${input("fetch-depth")} = 0 ] || echo --depth=1 --no-tags) "file://${origin.path}" .
      [ ${input("persist-credentials")} != false ] || git remote set-url --push origin /no-credentials`,
    "actions/setup-node": `echo "${nodeBin}" >> "$GITHUB_PATH"
      [ -z ${input("registry-url")} ] || echo "${registry.bin}" >> "$GITHUB_PATH"`,
    "actions/upload-artifact": `mkdir "${artifacts}"/${input("name")} && cp ${input("path")} "${artifacts}"/${input("name")}`,
    "actions/download-artifact": `cp "${artifacts}"/${input("name")}/* ${input("path")}`,
  };
  const steps = Object.values(WORKFLOW.jobs).flatMap((job) => job.steps.filter((step) => step.uses));
  const inputs = Object.fromEntries(steps.flatMap((step) => Object.keys(step.with).map((name) => [name, {}])));
  return [...new Set(steps.map((step) => step.uses))].flatMap((uses) => {
    const run = scripts[uses.split("@")[0]];
    if (!run) throw new Error(`${uses} has no stand-in, and act would download it`);
    const metadata = { name: uses, inputs, runs: { using: "composite", steps: [{ shell: "bash", run }] } };
    return ["--local-repository", `${uses}=${dirname(write(join(scratch(), "action.yml"), stringify(metadata)))}`];
  });
};

/** `npm ci` installs from this machine's cache, which installing this checkout has filled. */
const offlineNpm = () => {
  const setting = (name) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  return {
    npm_config_offline: "true",
    npm_config_cache: setting("cache"),
    npm_config_registry: setting("registry"),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    ...prebuiltSqlite(),
  };
};

needs("act")("under act, the release workflow tests, pushes both tags and publishes the same build", async () => {
  const source = sourceWithFewTests();
  const [origin, registry, home] = [bareOrigin(source), await standInRegistry(), scratch()];
  const event = write(join(home, "event.json"), { repository: { default_branch: "main" } });
  const words = `workflow_dispatch -W .github/workflows/release.yml -P ubuntu-latest=-self-hosted --no-skip-checkout
    --action-offline-mode --no-cache-server --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1
    --container-daemon-socket - -s GITHUB_TOKEN=unused -s NPM_TOKEN=${NPM_TOKEN} --env GITHUB_REPOSITORY=${PROJECT_REPO}`;
  const { code, stdout, stderr } = await start(
    "act",
    [...words.split(/\s+/), "-e", event, ...standInActions(origin, registry)],
    {
      cwd: source,
      env: { PATH: process.env.PATH, HOME: home, NO_COLOR: "1", ACT_DISABLE_VERSION_CHECK: "1", ...offlineNpm() },
    },
  );
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(new RegExp(`Test Files +${KEPT_TESTS.length} passed`));

  const { version } = MANIFEST;
  const tag = `v${version}`;
  expect(origin.tags()).toEqual(version.includes("-") ? [tag] : [tag.split(".")[0], tag]);
  expect(origin.at(`${tag}^`)).toBe(origin.at("main"));
  expect(registry.packument.versions[version].gitHead).toBe(origin.at(tag));
  // act ignores `permissions`, and cannot sign.
  expect(registry.publishCalls()).toEqual([expect.stringContaining(" --provenance ")]);
  expect(WORKFLOW.jobs.publish.permissions).toEqual({ contents: "write", "id-token": "write" });

  const [action, unpacked] = [join(home, "action"), join(home, "package")];
  git(home, "clone", "--branch", tag, origin.path, action);
  execFileSync("tar", ["-xz", "-C", home], { input: registry.tarballs[0] });
  for (const name of ["action", "action.cjs"]) rmSync(join(action, "dist", name), { recursive: true });
  execFileSync("diff", ["-r", join(action, "dist"), join(unpacked, "dist")]);
  expect(readdirSync(join(unpacked, "dist"))).toContain("sbom.cdx.json");
  const ran = await start(process.execPath, [join(unpacked, MANIFEST.bin.jouet), "--version"], { env: { HOME: home } });
  expect(ran.stdout).toContain(version);
});
