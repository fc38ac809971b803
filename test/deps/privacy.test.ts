import { expect, test } from "vitest";
import { LOCKFILES } from "../../fixtures/registries/lockfiles.ts";
import { advisory, project } from "./setup.ts";

test.each(Object.entries(LOCKFILES))(
  "no private package of %s is sent by either command",
  async (_, { file, text, holds }) => {
    const { deps, requests } = await project({ [file]: text });
    const names = holds.map((line) => line.slice(0, line.lastIndexOf("@")));
    const inner = names.filter((name) => name.includes("inner"));
    expect((await deps("audit")).json.checked).toBe(names.length - inner.length);
    const { json } = await deps("info", ...names);
    expect(json.packages.filter((each) => each.private).map(({ name }) => name)).toEqual(inner);
    expect(JSON.stringify(requests)).not.toContain("inner");
  },
);

const CORP = "https://npm.corp.example/";
const PNPM = "lockfileVersion: '9.0'\npackages:\n  '@inner/a@1.0.0': {}\n  left@1.0.0: {}\n";
const GO = "require example.com/left v1.0.0\nrequire git.example/inner/a v1.0.0\n";

test.each([
  [{ ".npmrc": `\ufeff@inner:registry = ${CORP}\r\n` }, {}],
  [{ "../.npmrc": `@inner:registry=\${CORP_URL}` }, {}],
  [{ "../ci": `@inner:registry=${CORP}` }, { NPM_CONFIG_USERCONFIG: "../ci" }],
  [{ ".yarnrc": `"@inner:registry" "${CORP}"` }, {}],
  [{ ".yarnrc.yml": `npmScopes:\n  inner:\n    npmRegistryServer: ${CORP}` }, {}],
  [{ "bunfig.toml": `[install.scopes]\ninner = { url = "${CORP}" }` }, {}],
  [{}, { "npm_config_@inner:registry": CORP }],
  [{}, { JOUET_DEPS_PRIVATE: "x, @inner/*" }],
])("a scope that is private by %j %j", async (files, env) => {
  const { deps, requests } = await project({ "pnpm-lock.yaml": PNPM, ...files });
  expect((await deps("audit", { env })).json.checked).toBe(1);
  expect((await deps("info", "@inner/a", "@inner/unlocked", { env })).json.packages).toMatchObject([
    { private: true },
    { private: true },
  ]);
  expect(JSON.stringify(requests)).not.toContain("inner");
});

test.each([
  [{}, { GOPRIVATE: "other.example,*.example/inner" }],
  [{}, { GONOSUMDB: "git.example/" }],
  [{ "../.config/go/env": "GOPRIVATE=git.example/[h-j]nner\n" }, {}],
  [{ "go.mod": `${GO}replace git.example/inner/a => ../a` }, {}],
])("a module that is private by %j %j", async (files, env) => {
  const { deps, requests } = await project({ "go.mod": GO, ...files });
  expect((await deps("audit", { env })).json.checked).toBe(1);
  expect((await deps("info", "git.example/inner/a/part", { env })).json.packages).toMatchObject([{ private: true }]);
  expect(JSON.stringify(requests)).not.toContain("inner");
});

test("with another default registry nothing is sent, until it is called a mirror", async () => {
  const { deps, requests } = await project({ "pnpm-lock.yaml": PNPM, ".npmrc": `registry=${CORP}` });
  const { code, json, stderr } = await deps("audit");
  expect([code, json.checked, requests, stderr]).toEqual([4, 0, [], expect.stringContaining("JOUET_DEPS_MIRRORS")]);
  expect((await deps("audit", { env: { JOUET_DEPS_MIRRORS: CORP } })).json.checked).toBe(2);
});

test("with a login to npm, a scoped package that npm does not show to everyone is not named to OSV", async () => {
  const { deps, queries, requests } = await project({
    "pnpm-lock.yaml": `${PNPM}  '@types/real@2.0.0': {}\n`,
    "../.npmrc": "//registry.npmjs.org/:_authToken=login\n",
  });
  expect((await deps("audit")).json.lockfiles).toMatchObject([{ packages: 3, private: 1 }]);
  expect(
    queries()[0]
      .map((query) => query.package.name)
      .sort(),
  ).toEqual(["@types/real", "left"]);
  expect(JSON.stringify(requests)).not.toContain("login");
});

test("a left-over lockfile does not hide the one beside it", async () => {
  const files = { "package-lock.json": '{"lockfileVersion":3,"packages":{}}', "pnpm-lock.yaml": PNPM };
  const { deps } = await project(files, [advisory("GHSA-1", ["npm", "left", "1.0.0"])]);
  expect(await deps("audit")).toMatchObject({ code: 1, json: { affected: [{ lockfile: "pnpm-lock.yaml" }] } });
});
