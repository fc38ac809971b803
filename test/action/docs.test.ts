import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { findRoutine } from "../../runtime/routine/catalog.ts";
import { parseInvocation, specOf } from "../../runtime/routine/invocation.ts";
import { builtinSource } from "../../runtime/routine/sources/builtin.ts";
import { directorySource } from "../../runtime/routine/sources/directory.ts";
import { splitWords } from "../../runtime/text/split-words.ts";
import { ROOT, scratch, start, TOKEN, write } from "../support/cli.ts";
import { needs } from "../support/tools.ts";
import { commented, METADATA, ownJob, pullRequest, runner, SCHEDULE, sampleProject } from "./runner.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const filesIn = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true }).flatMap((name) =>
    name.endsWith(ending) ? join(folder, name) : [],
  );
const blocksIn = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);

/** A list of steps is linted as the steps of a job. */
const asWorkflow = (text) =>
  /^\s*- /.test(text)
    ? `on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n${text.replace(/^(?=.)/gm, "      ")}`
    : text;

const PAGES = ["README.md", ...filesIn("docs", ".md")].filter((page) => existsSync(join(ROOT, page)));
const WORKFLOWS = [
  ...PAGES.flatMap((page) =>
    blocksIn(page, "ya?ml").flatMap((text, at) =>
      /\b(uses|jobs):/.test(text) ? { place: `${page} ${at + 1}`, text: asWorkflow(text) } : [],
    ),
  ),
  ...filesIn(".github/workflows", ".yml").map((place) => ({ place, text: read(place) })),
];
const [NIGHTLY_ROUTINE] = blocksIn("docs/workflows.md", "luau");

const ourSteps = ({ jobs }) =>
  Object.values(jobs).flatMap(({ steps }) => steps.filter(({ uses }) => uses?.startsWith("jdx/jouet-action@")));

/** `args` with each `${{ condition && 'a' || 'b' }}` taken one way. */
const argsWhen = (holds, args = "") => args.replace(/\$\{\{.*?&& '(.*?)' \|\| '(.*?)' \}\}/g, holds ? "$1" : "$2");

needs("actionlint")("actionlint passes every workflow in the docs, the README and .github", async () => {
  const folder = scratch();
  const files = WORKFLOWS.map(({ place, text }) => write(join(folder, `${place.replace(/\W/g, "-")}.yml`), text));
  expect(files.length).toBeGreaterThanOrEqual(9);
  expect(
    await start("actionlint", ["-no-color", ...files], { cwd: folder }).then(({ code, stdout, stderr }) => [
      code,
      stdout + stderr,
    ]),
  ).toEqual([0, ""]);
});

test.each(WORKFLOWS.flatMap(({ place, text }) => ourSteps(parse(text)).map((step) => [place, step.with ?? {}])))(
  "%s gives the Action only inputs that it has, and the routine only flags that it has",
  async (_place, inputs) => {
    expect(Object.keys(METADATA.inputs)).toEqual(expect.arrayContaining(Object.keys(inputs)));
    const { routine: name = METADATA.inputs.routine.default, args } = inputs;
    if (name === "test" || name === "doctor") return expect(args).toBeUndefined();
    const folder = scratch();
    write(join(folder, "stale-prs.luau"), NIGHTLY_ROUTINE);
    const routine = await findRoutine([builtinSource, directorySource(folder)], name);
    for (const holds of [true, false]) parseInvocation(routine, splitWords(argsWhen(holds, args), "args"), {});
  },
);

test("the Action's page lists every input and output", () => {
  const listed = [
    ...read("docs/action.md")
      .split("## How the PR")[0]
      .matchAll(/^\| `([\w-]+)` \|/gm),
  ].map(([, name]) => name);
  expect(listed).toEqual([...Object.keys(METADATA.inputs), ...Object.keys(METADATA.outputs)]);
});

test("the flags offered to users of automerge-action are land's", async () => {
  const flags = specOf(await findRoutine([builtinSource], "land")).flags.flatMap(({ long }) => long);
  const offered = [
    ...read("docs/migrating.md")
      .split("## From actions/")[0]
      .matchAll(/[` ]--([\w-]+)/g),
  ].map(([, flag]) => flag);
  expect(offered.length).toBeGreaterThan(10);
  expect(flags).toEqual(expect.arrayContaining(offered));
});

describe("each workflow to paste works with only the permissions that it lists", () => {
  const pasted = async (name) => {
    const workflow = blocksIn("docs/workflows.md", "yaml")
      .map((text) => parse(text))
      .find((one) => one.name === name);
    const made = await runner();
    const permissions = ["actions", "checks", "contents", "issues", "pull-requests", "statuses", "workflows"].map(
      (scope) => [scope.replace("-", "_"), workflow.permissions[scope] ?? "none"],
    );
    made.sim.token(TOKEN, { kind: "installation", permissions: Object.fromEntries(permissions) });
    const [{ with: inputs = {} }] = ourSteps(workflow);
    const run = (event, options) =>
      made.step(event, { ...inputs, args: argsWhen(event === SCHEDULE, inputs.args) }, options);
    return { ...made, run };
  };

  test("ship-check", async () => {
    const { run, greenPr, workspace } = await pasted("ship-check");
    sampleProject("passing", workspace);
    const pr = greenPr();
    pr.status("outside");
    expect((await run(pullRequest(pr), { job: ownJob(pr) })).outputs.status).toBe("ok");
  });

  test("land, for one PR and on its schedule", async () => {
    const { run, greenPr } = await pasted("land");
    const prs = [greenPr({ labels: ["automerge"] }), greenPr({ labels: ["automerge"] }), greenPr()];
    await run(pullRequest(prs[0], "pull_request_target"), { job: ownJob(prs[0]) });
    expect(prs.map(({ state }) => state)).toEqual(["merged", "open", "open"]);
    await run(SCHEDULE);
    expect(prs.map(({ state }) => state)).toEqual(["merged", "merged", "open"]);
  });

  test("land-on-comment", async () => {
    const { run, greenPr } = await pasted("land-on-comment");
    const pr = greenPr({ fork: "mona/widgets" });
    expect([(await run(commented(pr, "maintainer"))).code, pr.state]).toEqual([0, "merged"]);
  });

  test("land-dependencies, while the label workflow waits for it", async () => {
    const { run, greenPr } = await pasted("land-dependencies");
    const prs = ["minor", "major"].map((type) => {
      const message = `Bump gears\n\n---\nupdated-dependencies:\n- dependency-name: gears\n  update-type: version-update:semver-${type}`;
      return greenPr({ author: "dependabot[bot]", message, signedByGitHub: true });
    });
    for (const pr of prs) {
      ownJob(pr, "land", { workflow: "land" });
      await run(pullRequest(pr, "pull_request_target"), { job: ownJob(pr, "land-dependencies") });
    }
    expect(prs.map(({ state }) => state)).toEqual(["merged", "open"]);
  });

  test("nightly", async () => {
    const { run, repo, publish } = await pasted("nightly");
    publish("stale-prs", NIGHTLY_ROUTINE);
    const prs = [repo.openPr(), repo.openPr()];
    prs[0].updatedAt -= 31 * 86_400_000;
    expect((await run(SCHEDULE)).outputs.text).toBe("#1 is stale");
    expect(prs.map(({ labels }) => labels)).toEqual([["stale"], []]);
  });

  test("routines", async () => {
    const { run, repo, publish } = await pasted("routines");
    publish("stale-prs", NIGHTLY_ROUTINE);
    const { code, log } = await run(pullRequest(repo.openPr()));
    expect([code, log]).toEqual([0, expect.stringContaining("stale-prs: an old PR is labelled")]);
  });
});
