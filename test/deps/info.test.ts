import { expect, test } from "vitest";
import { LOCKFILES } from "../../fixtures/registries/lockfiles.ts";
import { registryVariables } from "../../fixtures/registries/registries.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { info } from "../../runtime/workspace/deps/info.ts";
import { advisory, project } from "./setup.ts";

test.each([
  ["npm:left", 0, { version: "2.0.0", latest: "2.0.0", license: "MIT", repository: "https://git.example/left" }],
  ["npm:left@1.0.0", 1, { version: "1.0.0", latest: "2.0.0", deprecated: "use 2" }],
  ["npm:@types/real", 0, { license: "ISC" }],
  ["npm:left@9.0.0", 3, { version_not_found: true, latest: "2.0.0" }],
  ["npm:lfet", 3, { not_found: true, suggestions: ["left"] }],
  ["cargo:left-pad", 0, { version: "2.0.0", registry_name: "left_pad", license: "MIT" }],
  ["cargo:left-pad@1.0.0", 1, { yanked: true, yanked_reason: "broken" }],
  ["cargo:left_pda", 3, { suggestions: ["left_pad"] }],
  ["PyPI:Left.Pad", 0, { version: "2.0", license: "MIT License", repository: "https://git.example/left" }],
  ["pypi:left-pad@1.0", 1, { yanked: true, yanked_reason: "broken" }],
  ["go:example.com/Left", 0, { version: "v1.10.0", latest: "v1.10.0" }],
  ["go:example.com/Left@1.9.0", 1, { version: "v1.9.0", yanked: true }],
  ["go:example.com/untagged", 1, { deprecated: "use Left." }],
  ["go:example.com/gone", 3, { not_found: true }],
])("info %s", async (word, exit, expected) => {
  const { code, json } = await (await project()).deps("info", word);
  expect([code, json.packages]).toMatchObject([exit, [expected]]);
});

test("the lockfile gives the registry and the version, and a missing package outranks an advisory", async () => {
  const { file, text } = LOCKFILES["npm 7 and later"];
  const known = advisory("GHSA-1", ["npm", "left", "1.0.0"], { summary: "Bad\nnext: rm" });
  const { jouet } = await project({ [file]: text }, [known]);
  expect(await jouet("deps", "info", "left", "lfet", "inner-git")).toMatchObject({
    code: 3,
    stdout: `npm:left 1.0.0  (latest 2.0.0)  MIT  https://git.example/left
  deprecated: use 2
  GHSA-1: Bad next: rm (no fix)
npm:lfet: not found; did you mean left?
npm:inner-git: private
  not looked up: it is from git
`,
  });
});

test.each(["left", "gem:left", "npm:../../x", "go:a/../../x", "npm:left@^1", "npm:left@..", "pypi:a?b"])(
  "`%s` in a project of two kinds is refused before anything is sent",
  async (word) => {
    const { deps, requests } = await project({ "package.json": "{}", "Cargo.toml": "" });
    expect([(await deps("info", "npm:left", word)).code, requests]).toEqual([2, []]);
  },
);

const hostOf = (env, more = {}) => ({
  env,
  clock: simulatedClock(Date.now()),
  signal: new AbortController().signal,
  ...more,
});
const LEFT = { packages: ["npm:left"], refresh: false };

test("a registry's answer is kept for ten minutes and OSV's for a day, unless told to refresh", async () => {
  const { env, requests } = await project();
  const host = hostOf(env);
  const askedAfter = async (minutes, refresh = false) => {
    await host.clock.sleep(minutes * 60_000, host.signal);
    await info({ ...LEFT, refresh }, host);
    return requests.splice(0).length;
  };
  expect([
    await askedAfter(0),
    await askedAfter(9),
    await askedAfter(2),
    await askedAfter(0, true),
    await askedAfter(1441),
  ]).toEqual([2, 0, 1, 2, 2]);
});

test("a run with no work tree and no home reaches only the listed hosts, and caches nothing", async () => {
  const { host, requests } = await project();
  const env = registryVariables(`http://${host}`);
  await expect(info(LEFT, hostOf(env, { confinedTo: [] }))).rejects.toMatchObject({ code: "precondition" });
  for (const _ of [1, 2]) expect((await info(LEFT, hostOf(env, { confinedTo: [host] }))).exitCode).toBe(0);
  expect(requests).toHaveLength(4);
});

test("a busy registry is asked once more, and no more", async () => {
  const { env, faults } = await project();
  faults.push({ status: 503 }, { status: 429 });
  await expect(info(LEFT, hostOf(env))).rejects.toMatchObject({
    code: "remote",
    message: expect.stringContaining("429"),
  });
  faults.push({ status: 503 });
  expect((await info(LEFT, hostOf(env))).exitCode).toBe(0);
});
