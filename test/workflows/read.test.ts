import { join } from "node:path";
import { expect, test } from "vitest";
import { parseWorkflow, readWorkflows } from "../../runtime/workflows/read.ts";
import { scratch, write } from "../support/cli.ts";

const JOBS = "jobs:\n  test:\n    runs-on: ubuntu-latest\n";

test.each([
  ["on: push", { push: {} }],
  ["on: [push, pull_request]", { push: {}, pull_request: {} }],
  [
    '"on":\n  push:\n  pull_request:\n    types: opened\n    branches: [main, 2]',
    { push: {}, pull_request: { types: ["opened"], branches: ["main", "2"] } },
  ],
])("reads the events of %j", (on, events) => {
  expect(Object.fromEntries(parseWorkflow("ci.yml", `${on}\n${JOBS}`).events)).toEqual(events);
});

test("reads each job's check name, permissions and steps", () => {
  const text = `on: push
permissions: { contents: read }
jobs:
  test:
    name: Unit tests
    strategy: { matrix: { node: [20, 24] } }
    steps:
      - run: npm test
      - { uses: acme/lint@v1, with: { depth: 0 } }
  shared:
    permissions: write-all
    uses: ./.github/workflows/shared.yml
`;
  expect(parseWorkflow("ci.yml", text).jobs).toEqual([
    {
      id: "test",
      checkName: "Unit tests",
      hasMatrix: true,
      permissions: { contents: "read" },
      steps: [{ inputs: {} }, { uses: "acme/lint@v1", inputs: { depth: "0" } }],
    },
    {
      id: "shared",
      checkName: "shared",
      hasMatrix: false,
      calls: "./.github/workflows/shared.yml",
      permissions: "write-all",
      steps: [],
    },
  ]);
});

test("reads a checkout's files as people save them, and says which are not workflows", () => {
  const root = scratch();
  expect(readWorkflows(root)).toEqual({ workflows: [], unreadable: [] });
  const files = {
    "a.yaml": `\ufeffname: CI\non: push\n${JOBS}`.replaceAll("\n", "\r\n"),
    "b.yml": `on: push\n${JOBS}`,
    "broken.yml": "on: [push",
    "empty.yml": "",
    "notes.md": "",
    "old/c.yml": `on: push\n${JOBS}`,
  };
  for (const [name, text] of Object.entries(files)) write(join(root, ".github/workflows", name), text);
  const { workflows, unreadable } = readWorkflows(root);
  expect(workflows.map(({ name }) => name)).toEqual(["CI", ".github/workflows/b.yml"]);
  expect(unreadable).toEqual([
    { path: ".github/workflows/broken.yml", reason: expect.stringMatching(/^.* at line 1, column \d+$/) },
    { path: ".github/workflows/empty.yml", reason: "it names no event under `on`" },
  ]);
});
