import { copyFileSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, user, write } from "../support/cli.ts";

const folder = process.env.CONFORMANCE_DATA;
if (!folder) throw new Error("set CONFORMANCE_DATA to the folder that holds jouet-fixtures/");
const data = (path) => resolve(ROOT, folder, path);
const fixtures = (name) => data(`jouet-fixtures/${name}`);

describe("jouet's own `triage`", () => {
  const page = readFileSync(data("../spec/routines.txt"), "utf8");
  const between = (from, to) => {
    const start = page.indexOf(from);
    expect(start).toBeGreaterThan(0);
    return page.slice(start, page.indexOf(to, start));
  };
  const source = `${between("--- about: Say which of my open PRs", "\n}\n")}\n}\n`;
  const search = JSON.parse(readFileSync(fixtures("search.json"), "utf8"));

  test("has the same help", async () => {
    const me = await user();
    me.save("triage", source);
    const help = between("$ joue triage --help\n", "\njoue triage asks").replace(/.*\n/, "");
    expect(await me.joue("triage", "--help")).toMatchObject({ code: 0, stdout: help });
  });

  test("passes its example", async () => {
    const me = await user();
    me.save("triage", source.replace(/}\n$/, `${between("\texamples = {", "\nconsole")}\n}\n`));
    write(join(me.routines, "fixtures/triage.json"), { github: [{ method: "POST", path: "/graphql", body: search }] });
    const stdout = between("ok   triage:", "FieldMeaning");
    expect(await me.joue("test", "triage")).toMatchObject({ code: 0, stdout });
  });

  test("gives the same text and JSON when GitHub answers over HTTP", async () => {
    const me = await user();
    me.save("triage", source);
    me.sim.fault({ times: 2, respond: { status: 200, body: search } });
    expect(await me.joue("triage", "--repo", "jdx/jouet")).toMatchObject({
      code: 10,
      stdout: "jdx/jouet#5: 2 unresolved review threads\njdx/jouet#3: 3 unresolved review threads\n",
    });
    expect((await me.joue("triage", "--repo", "jdx/jouet", "--json")).json).toEqual({
      prs: [5, 3].map((number) => ({ pr: `jdx/jouet#${number}`, attention: "unresolved_threads" })),
    });
  });
});

const LANDS = "jouet pr land jdx/jouet#19";

/** The rows of jouet-fixtures/README.md: the routine, its fixture, its arguments and what they come to. */
const ROWS = [
  [
    "pr-next",
    "pr-next.json",
    "15187 --repo jdx/mise",
    {
      output: ["#15187 done merged: Merged", "1 PR: 1 done (#15187)"],
      json: { prs: [{ repo: "jdx/mise", number: 15187, action: "merged", kind: "done" }] },
      requests: ["POST /graphql"],
    },
  ],
  [
    "pr-next",
    "pr-next.json",
    "jdx/jouet#19",
    {
      exit: 20,
      output: ["#19 wait checks_pending: 5 of 15 checks pending", "next: jouet wait ci jdx/jouet#19"],
      json: { prs: [{ action: "checks_pending", command: "jouet wait ci jdx/jouet#19" }] },
    },
  ],
  [
    "pr-next",
    "pr-next.json",
    "15172 15187 --repo jdx/mise",
    {
      exit: 10,
      output: [
        "#15172 act  draft: The PR is a draft",
        "next: gh pr ready 15172 --repo jdx/mise",
        "2 PRs: 1 to act on (#15172), 1 done (#15187)",
      ],
    },
  ],
  [
    "pr-next",
    "pr-next.json",
    "404 --repo jdx/mise",
    { exit: 3, output: ["not found: jdx/mise#404"], json: { prs: [], not_found: ["jdx/mise#404"] } },
  ],
  [
    "pr-next",
    "pr-next.json",
    "jdx/jouet#19 jdx/mise#15187",
    {
      exit: 20,
      output: [
        "jdx/jouet#19   wait checks_pending: 5 of 15 checks pending",
        "jdx/mise#15187 done merged: Merged",
        "2 PRs: 1 waiting (jdx/jouet#19), 1 done (jdx/mise#15187)",
      ],
    },
  ],
  [
    "pr-next",
    "pr-next.json",
    "--search review-requested:@me --repo jdx/mise",
    {
      output: [
        "search `is:pr review-requested:@me repo:jdx/mise` matched 1200 PRs but GitHub listed only 1 (it lists at most 1000)",
        "1 PR: 1 done (#15187); 1199 more matched the search but were not listed",
      ],
      json: { incomplete: [{ matched: 1200, listed: 1 }] },
    },
  ],
  [
    "pr-next",
    undefined,
    "7",
    { exit: 2, output: ["jouet: no --repo given and no GitHub remote here, so `7` names no repository"] },
  ],
  [
    "pr-next",
    undefined,
    "7 --repo jdx/demo --settle soon",
    { exit: 2, output: ["jouet: --settle: `soon` is not a duration"] },
  ],
  [
    "land",
    "land.json",
    "jdx/jouet#19",
    {
      exit: 4,
      output: ["jdx/jouet#19 is ready to land", "merge with squash"],
      planned: [LANDS],
      requests: [`${LANDS} --dry-run`],
      json: { result: "dry_run", planned: [LANDS] },
    },
  ],
  [
    "land",
    "land.json",
    "jdx/jouet#19 --yes",
    { output: ["merged jdx/jouet#19 as 0123abc"], planned: [], requests: [`${LANDS} --yes`] },
  ],
  [
    "land",
    "land-pending.json",
    "jdx/jouet#19 --yes",
    { output: ["waiting for CI", "merged jdx/jouet#19"], requests: ["jouet wait ci jdx/jouet#19", `${LANDS} --yes`] },
  ],
  [
    "land",
    "land.json",
    "jdx/jouet#15",
    {
      exit: 4,
      output: ["is not ready to land: unresolved_threads", "next: jouet pr threads jdx/jouet#15"],
      planned: [],
    },
  ],
  [
    "sweep",
    "sweep.json",
    "jdx/jouet#15",
    {
      output: [
        "2 unresolved threads on jdx/jouet#15",
        "2468  src/main.rs:12  octocat: Handle the empty case here",
        "2470  conversation  hubot: Long",
      ],
      json: {
        pr: "jdx/jouet#15",
        threads: [
          { id: 2468, outdated: false },
          { id: 2470, outdated: true },
        ],
      },
      requests: ["POST /graphql", "reviewThreads"],
    },
  ],
  [
    "ship-check",
    "ship-check.json",
    "jdx/jouet#15",
    {
      exit: 1,
      output: ["tests passed: cargo test", "jdx/jouet#15 open", "unresolved_threads:"],
      json: { ok: false, tests: { ok: true }, attention: ["unresolved_threads"] },
    },
  ],
];

test("every row of the README is here", () => {
  const rows = readFileSync(fixtures("README.md"), "utf8").match(/^\| `.*/gm);
  expect(rows).toHaveLength(ROWS.length);
  for (const [at, [, , args, { exit = 0, output }]] of ROWS.entries()) {
    for (const text of [`| ${exit} |`, ...output]) expect(rows[at], args).toContain(text);
  }
});

test.each(ROWS)("%s on %s: %s", async (name, fixture, args, expected) => {
  const me = await user();
  const example = JSON.stringify({ name: "row", args: args.split(" "), fixture, ...expected });
  const source = readFileSync(join(ROOT, `routines/${name}.luau`), "utf8").replace(/^return {/m, "local builtin = {");
  me.save("copy", `${source}\nreturn { run = builtin.run, examples = { joue.decode("json", [==[${example}]==]) } }\n`);
  if (fixture) copyFileSync(fixtures(fixture), join(me.routines, fixture));
  expect((await me.joue("test", "copy")).stdout).toBe("ok   copy: row\n1 routine, 1 example, all passed\n");
});
