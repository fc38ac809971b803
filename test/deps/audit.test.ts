import { expect, test } from "vitest";
import { LOCKFILES } from "../../fixtures/registries/lockfiles.ts";
import { baseScore } from "../../runtime/workspace/deps/osv/cvss.ts";
import { advisory, project } from "./setup.ts";

const filesOf = (...kinds) => Object.fromEntries(kinds.map((kind) => [LOCKFILES[kind].file, LOCKFILES[kind].text]));
const LEFT = ["crates.io", "left", "1.0.0"];
const fixedIn = (type, ...versions) => ({ type, events: versions.map((fixed) => ({ fixed })) });

test("each ecosystem's lockfile is checked under OSV's name for it", async () => {
  const subjects = [["npm", "left", "1.0.0"], LEFT, ["PyPI", "left", "1.0"], ["Go", "example.com/left", "1.0.0"]];
  const { deps } = await project(
    filesOf("npm 7 and later", "Cargo", "uv", "Go"),
    subjects.map((each, n) => advisory(`A-${n}`, each)),
  );
  const { code, json } = await deps("audit");
  expect([code, json.checked, json.lockfiles[1]]).toEqual([
    1,
    5,
    { ecosystem: "cargo", path: "Cargo.lock", packages: 4, private: 3 },
  ]);
  expect(json.affected.map(({ advisories }) => advisories[0].id)).toEqual(["A-0", "A-1", "A-2", "A-3"]);
  expect((await deps("audit", "--ecosystem", "go")).json.affected).toMatchObject([
    { version: "v1.0.0", lockfile: "go.mod" },
  ]);
});

test("advisories over three pages, with aliases merged and the worst first", async () => {
  const ranges = [fixedIn("GIT", "2abc"), fixedIn("SEMVER", "0.9.1", "1.0.10", "1.0.9")];
  const { jouet, deps } = await project(filesOf("Cargo"), [
    advisory("RUSTSEC-1", LEFT, { aliases: ["CVE-1"], summary: "Overflow", affected: { ranges } }),
    advisory("RUSTSEC-2", LEFT, {
      details: "Archived\n\nMore",
      affected: { database_specific: { informational: "unmaintained" } },
    }),
    advisory("RUSTSEC-3", LEFT, {
      summary: "Injection",
      severity: [{ type: "CVSS_V3", score: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H" }],
    }),
    advisory("RUSTSEC-4", LEFT, { withdrawn: "2024-01-01T00:00:00Z" }),
    advisory("GHSA-1", LEFT, { aliases: ["CVE-1"], database_specific: { severity: "MODERATE" } }),
    advisory("MAL-1", LEFT, { summary: "Steals" }),
  ]);
  expect((await jouet("deps", "audit")).stdout).toBe(`left 1.0.0 (Cargo.lock)
  MAL-1 malicious: Steals (no fix)
  RUSTSEC-3 critical: Injection (no fix)
  GHSA-1 medium: Overflow (fixed in 1.0.9)
  RUSTSEC-2 unmaintained: Archived (no fix)
Cargo.lock: 4 packages, 3 private and not sent
1 affected of 1 checked
`);
  expect((await deps("audit")).json.affected[0].advisories[2].aliases).toEqual(["CVE-1", "RUSTSEC-1"]);
});

test("2,500 packages go a thousand at a time, and only the one with more pages goes again", async () => {
  const lock = Array.from({ length: 2500 }, (_, n) => `[[package]]\nname = "p${n}"\nversion = "1"\n`).join("");
  const { deps, queries } = await project(
    { "poetry.lock": lock },
    [1, 2, 3].map((n) => advisory(`A-${n}`, ["PyPI", "p1500", "1"])),
  );
  expect((await deps("audit")).json.affected).toMatchObject([{ name: "p1500", advisories: [{}, {}, {}] }]);
  expect(queries().map(({ length }) => length)).toEqual([1000, 1000, 1, 500]);
});

test.each([{ status: 404 }, { status: 403 }, { body: "<html>" }, { body: {} }, { body: { results: [] } }])(
  "OSV answering %j is no clean bill, and is not remembered",
  async (fault) => {
    const { deps, faults } = await project(filesOf("Cargo"));
    faults.push(fault);
    expect([(await deps("audit")).code, (await deps("audit")).code]).toEqual([5, 0]);
  },
);

test("no lockfile, and no such ecosystem", async () => {
  const { deps } = await project();
  expect([(await deps("audit")).code, (await deps("audit", "--ecosystem", "gem")).code]).toEqual([3, 2]);
});

test.each([
  ["AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", 6.1],
  ["AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:H/A:H", 9.9],
  ["AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H", 7.8],
  ["AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N", 3.7],
])("CVSS %s scores %d", (vector, score) => {
  expect(baseScore(`CVSS:3.1/${vector}`)).toBe(score);
});
