import { expect, test } from "vitest";
import { parseSpec, SpecError } from "../../runtime/usage/kdl/parse.ts";

const refusal = (kdl) => {
  try {
    parseSpec(kdl, { unknownFlags: "error" });
  } catch (error) {
    if (error instanceof SpecError) return error;
    throw error;
  }
  throw new Error("the spec was accepted");
};

test("descriptive nodes change nothing", () => {
  const spec = parseSpec('name "x"; bin "x"; version "1"; example "x 1"; flag "-m --mine" help_heading="Who"');
  expect(spec).toEqual({ args: [], flags: [{ name: "mine", long: ["mine"], short: ["m"] }], unknownFlags: "value" });
});

test("a rule may name a flag that every routine is given", () => {
  expect(parseSpec('flag "--plain" conflicts="--json"').flags[0].conflicts).toEqual(["--json"]);
});

test.each([
  ['flag "--a" var=true', "write #true, not true"],
  ['flag "--a', "not valid KDL"],
  ['flag "--a" {', "not valid KDL"],
  ['flga "--a"', "unknown `flga` in the usage spec; did you mean flag?"],
  ['flag "--a" requierd=#true', "did you mean required?"],
  ['flag "--a" constructor=1', "unknown `constructor`"],
  ['flag "--a" required="yes"', "`required` takes #true or #false"],
  ['cmd "list"', "no subcommands"],
  ['arg "<n>" validate="true"', "`validate` is not supported"],
  ['flag "repo"', "`repo` is not a flag"],
  ['flag "-a, --all"', "`-a,` is not a flag"],
  ['arg "<pr"', "`<pr` is not an argument"],
  ['flag "--first"', "--first is declared twice"],
  ['arg "<first>"', "<first> and --first would both be read as `first`"],
  ['flag "--a-b"; flag "--a_b"', "would both be read as `a_b`"],
  ['flag "--a" conflicts="--frist"', "did you mean --first?"],
  ['flag "--a" { choices x }', "needs a flag that takes a value"],
  ['flag "--a <x>" count=#true', "is for switches"],
  ['flag "--a <x>" delimiter=","', "needs var=#true"],
  ['flag "--a" default="often"', "#true or #false"],
  ['arg "<a>..." var_min=3 var_max=2', "at least `var_min`"],
  ["a {".repeat(5000), "nest more than"],
])("a broken spec is refused at its line (%#)", (kdl, message) => {
  const error = refusal(`flag "--first"\n${kdl}\n`);
  expect(error).toMatchObject({ line: 2, code: "usage", message: expect.stringContaining(message) });
  expect(error.message).not.toMatch(/\n|\d:\d/);
});

test("a mistake in a block is placed on its own line", () => {
  expect(refusal('flag "--a <x>" {\n  help "h"\n  choises "x"\n}').line).toBe(3);
});

test("huge and tangled specs are refused", () => {
  expect(refusal('flag "--a"\n'.repeat(100_000)).message).toContain("longer than");
  expect(refusal('a "}" {'.repeat(9000))).toBeInstanceOf(SpecError);
  expect(refusal("/*".repeat(30_000))).toBeInstanceOf(SpecError);
  expect(refusal("/-".repeat(30_000))).toBeInstanceOf(SpecError);
});
