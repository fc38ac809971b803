import { expect, test } from "vitest";
import { renderHelp } from "../../runtime/usage/help.ts";
import { parseSpec } from "../../runtime/usage/kdl/parse.ts";

test("a routine with only flags", () => {
  const spec = parseSpec(`flag "--repo <OWNER/NAME>" var=#true help="Only these repositories"
    flag "--json" help="Print one JSON document instead of text"`);
  expect(renderHelp({ command: "joue triage", about: "Say which of my open PRs need me, and why", spec })).toBe(
    `Say which of my open PRs need me, and why

Usage: joue triage [FLAGS]

Flags:
      --repo <OWNER/NAME>  Only these repositories
      --json               Print one JSON document instead of text
  -h, --help               Print help`,
  );
});

test("arguments, choices, defaults and variables are shown, and hidden flags are not", () => {
  const spec = parseSpec(`arg "<pr>" help="The PR"; arg "[-- cmd]..."
    flag "-m --method <m>" default="squash" env="METHOD" { choices squash merge }
    flag "-h --host <h>" required=#true help="Two\\nlines"; flag "--secret" hide=#true`);
  expect(renderHelp({ command: "joue land", about: "Land", help: "At length.", spec })).toBe(`Land

At length.

Usage: joue land [FLAGS] --host <h> <pr> [-- <cmd>...]

Arguments:
  <pr>      The PR
  [cmd]...

Flags:
  -m, --method <m>  [choices: squash, merge] [default: squash] [env: METHOD]
  -h, --host <h>    Two
                    lines
      --help        Print help`);
});
