import { expect, test } from "vitest";
import { expectMerged, expectStuck, withGreenPr } from "./setup.ts";

const entry = (name, type) => [
  `- dependency-name: ${name}`,
  "  dependency-type: direct:production",
  ...(type ? [`  update-type: version-update:semver-${type}`] : []),
];

const dependabot = (summary, ...entries) => ({
  author: "dependabot[bot]",
  signedByGitHub: true,
  message: [
    "Bump dependencies\n",
    summary,
    "- [Release notes](https://example.com/releases)\n\n---\nupdated-dependencies:",
    ...entries.flat(),
    "...\n\nSigned-off-by: dependabot[bot] <support@github.com>",
  ].join("\n"),
});

const renovate = (header, ...rows) => ({
  author: "renovate[bot]",
  signedByGitHub: true,
  body: [
    "This PR contains the following updates:\n",
    `| ${header} |`,
    "|---|---|---|",
    ...rows.map((row) => `| [gear](https://example.com) ([source](https://example.com/gear)) | ${row} |`),
    "\n---\n\n### Release Notes\n\n| Package | Update |\n|---|---|\n| other | patch |",
  ].join("\r\n"),
});

const bump = (from, to) => `Bumps [qs](https://example.com/qs) from ${from} to ${to}.`;
const group = (to) => `Updates \`qs\` from 6.1.0 to 6.1.1\n\nUpdates \`@acme/gear\` from 7.3.0 to ${to}`;
const [TYPED, BADGES] = ["Package | Type | Update | Change", "Package | Change | [Age](https://example.com)"];

test.each([
  ["Dependabot's patch", "merged", dependabot(bump("6.1.0", "6.1.1"), entry("qs", "patch"))],
  ["Dependabot's major", "skipped", dependabot(bump("6.1.0", "7.0.0"), entry("qs", "major"))],
  ["a group with one major", "skipped", dependabot(group("8.0.0"), entry("qs", "patch"), entry("x", "major"))],
  ["a security update, which states no type", "merged", dependabot(bump("6.1.0", "6.2.0"), entry("qs"))],
  ["a security group", "merged", dependabot(group("7.4.0"), entry("qs"), entry('"@acme/gear"'))],
  ["a security group with a major", "skipped", dependabot(group("8.0.0"), entry("qs"), entry('"@acme/gear"'))],
  ["an entry with neither type nor versions", "not_ready", dependabot(bump("6.1.0", "6.1.1"), entry("qs"), entry("x"))],
  ["a pre-release", "not_ready", dependabot(bump("6.1.0", "6.1.1-rc.1"), entry("qs"))],
  ["a commit without its list", "not_ready", { ...dependabot(""), message: "Bump qs" }],
  ["Renovate's minor", "merged", renovate(TYPED, "action | minor | `v4.1.0` -> `v4.2.0`")],
  [
    "Renovate's major",
    "skipped",
    renovate(TYPED, "action | patch | `1.0.0` -> `1.0.1`", "action | major | `v4` -> `v5`"),
  ],
  ["Renovate's digest", "not_ready", renovate(TYPED, "action | digest | `1234567` -> `2345678`")],
  [
    "Renovate's table of badges",
    "merged",
    renovate(BADGES, "[`^34.18.1` → `^34.19.0`](https://example.com) | ![age](a)"),
  ],
  ["a major in that table", "skipped", renovate(BADGES, "[`34.18.1` -> `35.0.0`](https://example.com) | ![age](a)")],
  ["a digest of digits in it", "not_ready", renovate(BADGES, "`1.2.3@sha256` -> `1.2.4@sha256` | ")],
  ["a description with no table", "not_ready", { ...renovate(TYPED), body: "Lock file maintenance" }],
])("with --update-type patch,minor, %s is %s", async (_, result, options) => {
  const { sim, land } = withGreenPr(options);
  const run = await land("--update-type", "patch,minor");
  expect(run.json.result, run.text).toBe(result);
  if (result === "not_ready") expectStuck(run, "update_type_unknown");
  expect(sim.writes).toHaveLength(result === "merged" ? 1 : 0);
});

const PATCH = dependabot(bump("6.1.0", "6.1.1"), entry("qs", "patch"));

test.each([
  ["a person's commit", { author: "maintainer", signedByGitHub: true }],
  ["an unsigned commit in the bot's name", { ...PATCH, signedByGitHub: false }],
])("%s on the bot's branch is refused", async (_, commit) => {
  const { pr, sim, land } = withGreenPr(PATCH);
  const { sha } = pr.push({ ...commit, by: "maintainer" });
  pr.check("test");
  expectStuck(await land("--update-type", "patch"), "foreign_commit", { reason: sha.slice(0, 10) });
  expect(sim.writes).toEqual([]);
});

test("the merge commit of its own --update is no foreign commit", async () => {
  const { pr, sim, repo, land, at } = withGreenPr(PATCH);
  repo.protect("main", { strict: true }).commit();
  at(30, () => pr.check("test"));
  expectMerged(await land("--update-type", "patch", "--update"), sim, pr);
});
