import { describe, expect, test } from "vitest";
import { ArgvError, parseArgv, valuesOf } from "../../runtime/usage/argv.ts";
import { parseSpec } from "../../runtime/usage/kdl/parse.ts";

const parse = (kdl, line, env = {}) => {
  const spec = JSON.parse(JSON.stringify(parseSpec(kdl, { unknownFlags: "error" })));
  return parseArgv(spec, line.split(" ").filter(Boolean), env);
};

const refusal = (kdl, line, env = {}) => {
  try {
    parse(kdl, line, env);
  } catch (error) {
    if (error instanceof ArgvError) return error;
    throw error;
  }
  throw new Error("the line was accepted");
};

const LEVEL = 'flag "--level <l>" overrides="--quiet" default="low" { choices low high }; flag "--quiet"';
const STYLE =
  'flag "--style <s>" default="long" { default_if "--mode" "ci" "plain"; default_if "--mode" "short" }; flag "--mode <m>" env="MODE"';
const BOTH = 'flag "--a <x>"; flag "--b <x>"; flag "--c" { required_if_eq_all "--a" "1" "--b" "2" }';
const GROUP = 'flag "--mine"; arg "[pr]"; group "which" "--mine" "pr" required=#true';

test.each([
  ['flag "--log-lines <n>"; arg "[base-ref]"', "main --log-lines 5", { log_lines: "5", base_ref: "main" }],
  ['flag "-q"; flag "-n --max <n>"', "-qn==5", { q: true, max: "=5" }],
  ['flag "-v" count=#true; flag "-w" var=#true', "-vvw -v", { v: 3, w: 1 }],
  ['flag "--repo... <r>"; arg "[pr]"', "--repo a 7 --repo b", { repo: ["a", "b"], pr: "7" }],
  ['flag "--repo <r>" { alias "-R"; alias "--project" hide=#true }', "-Ra --project b", { repo: "b" }],
  ['flag "--repo" { arg "<r>" default="a" }', "", { repo: "a" }],
  ['flag "--label <l>" var=#true { default { a; b } }', "", { label: ["a", "b"] }],
  ['flag "--label <l>" var=#true delimiter="," { choices a b }', "--label a,b", { label: ["a", "b"] }],
  ['flag "--span <from> <to>"; arg "[pr]"', "--span 1 2 3", { span: ["1", "2"], pr: "3" }],
  ['flag "--run <w>..." value_terminator=";"; arg "[pr]"', "--run a b ; 7", { run: ["a", "b"], pr: "7" }],
  ['arg "<a>..." value_terminator="+"; arg "<b>"', "1 2 + 3", { a: ["1", "2"], b: "3" }],
  ['flag "--bump [level]" value_optional=#true', "--bump", { bump: "" }],
  ['flag "--by <n>" allow_negative_numbers=#true', "--by -2.5", { by: "-2.5" }],
  ['flag "-0"; arg "[n]" allow_negative_numbers=#true', "-0 -1", { 0: true, n: "-1" }],
  ['flag "--wait" bool_value=#true', "--wait=false", { wait: false }],
  ['flag "--wait" bool_value=#true negate="--no-wait"', "--no-wait=false", { wait: true }],
  ['flag "--when <w>" { choices ignore_case=#true { choice always { alias yes } } }', "--when YES", { when: "YES" }],
  ['arg "<kind>" { choices strict=#false bug }', "chore", { kind: "chore" }],
  ['arg "[tool]..."; arg "[-- cmd]..."', "a -- b --c", { tool: ["a"], cmd: ["b", "--c"] }],
  ['flag "--x"; arg "<cmd>..." double_dash="automatic"', "ls --x --help", { cmd: ["ls", "--x", "--help"] }],
  ['flag "--x"; arg "<cmd>..." double_dash="preserve"', "a -- --x", { cmd: ["a", "--", "--x"] }],
  ['allow_missing_positional #true; arg "[repo]"; arg "<pr>"', "7", { pr: "7" }],
  ['flag "--out <o>" requires="--as"; flag "--as <f>" default="md"', "--out x", { out: "x", as: "md" }],
  ['flag "--dump" exclusive=#true; arg "<pr>"', "--dump", { dump: true }],
  [LEVEL, "--level high --quiet", { quiet: true }],
  [LEVEL, "--quiet --level high", { level: "high" }],
  [STYLE, "--mode ci", { mode: "ci", style: "plain" }],
  [STYLE, "", { style: "long" }],
  [BOTH, "--a 1 --b 3", { a: "1", b: "3" }],
  [GROUP, "7", { pr: "7" }],
])("%s reads `%s`", (kdl, line, values) => {
  expect(valuesOf(parse(kdl, line))).toEqual(values);
});

test.each([
  ['flag "--repo <r>"', "--repo --repo", "missing_flag_value", "--repo needs a value: <r>"],
  ['flag "--by <n>"', "--by -2", "missing_flag_value", "--by=<n>"],
  ['flag "--repo <r>"', "--rpeo=a", "unknown_flag", "unknown flag `--rpeo`\nhint: did you mean --repo?"],
  ['arg "<pr>"', "", "missing_required_arg", "<pr> is required"],
  ['arg "<pr>"', "1 2", "unexpected_arg", "unexpected argument `2`"],
  ['arg "<-- cmd>"', "ls", "arg_requires_double_dash", "<cmd> goes after `--`"],
  ['arg "<pr>..." var_min=2', "1", "var_too_few", "at least 2 values"],
  ['flag "--span <from> <to>"', "--span 1 --span 2 3", "var_too_few", "--span needs at least 2"],
  ['arg "<pr>..." var_max=2 delimiter=","', "1,2,3", "var_too_many", "at most 2 values"],
  ['flag "--wait" bool_value=#true', "--wait=no", "invalid_choice", "true or false"],
  ['args_override_self #false; flag "--n <n>"', "--n 1 --n 2", "duplicate_flag", "--n was given twice"],
  ['flag "--dump" exclusive=#true; arg "[pr]"', "--dump 7", "conflicting_flags", "--dump cannot be used with <pr>"],
  ['flag "--out" requires="--as"; flag "--as"', "--out", "missing_required_flag", "--as is required when --out"],
  ['flag "--a" required_if="--b"; flag "--b"', "--b", "missing_required_flag", "--a is required when --b"],
  [
    'flag "--a" { required_unless_all "--b" "--c" }; flag "--b"; flag "--c"',
    "--b",
    "missing_required_flag",
    "--b and --c",
  ],
  [LEVEL, "--level hihg --quiet", "invalid_choice", "did you mean high?"],
  [BOTH, "--a 1 --b 2", "missing_required_flag", "when --a is `1` and --b is `2`"],
  [GROUP, "", "missing_required_flag", "one of --mine, <pr> is required"],
  [GROUP, "--mine 7", "conflicting_flags", "--mine cannot be used with <pr>"],
])("%s refuses `%s`", (kdl, line, kind, text) => {
  expect(refusal(kdl, line)).toMatchObject({ kind, exitCode: 2, text: expect.stringContaining(text) });
});

test.each(["--yes=false", "--yes=no", "--yes=", "-y=false"])("%s is never taken for yes", (word) => {
  expect(refusal('flag "-y --yes"', word).message).toContain("takes no value");
  expect(() => parse('unknown_flags "value"; flag "-y --yes"', word)).toThrow(ArgvError);
});

describe("the environment", () => {
  test("variables are tried by kind, and come before conditional defaults", () => {
    const kdl = 'flag "--t <t>" env="A" { deprecated_env "C"; env_fallback "B" }';
    expect(parse(kdl, "", { B: "b", C: "c" }).flags.t).toBe("b");
    expect(parse(STYLE, "", { MODE: "other" }).flags.style).toBe("short");
  });

  test("a variable that turns a switch off conflicts with nothing", () => {
    const kdl = 'flag "--a" env="A" conflicts="--b"; flag "--b"';
    expect(parse(kdl, "--b", { A: "0" }).flags).toEqual({ a: false, b: true });
    expect(refusal(kdl, "--b", { A: "1" }).message).toBe("--a (from $A) cannot be used with --b");
  });
});

test.each([
  ['arg "<pr>"', "--nonsense -h", true],
  ['flag "-v"', "-vh", true],
  ['flag "--repo <r>"', "--repo --help", true],
  ['arg "<pr>"', "-- --help", false],
  ['flag "-h --host <h>"', "-h local", false],
  ['flag "--pass <p>" allow_hyphen_values=#true', "--pass --help", false],
])("with %s, whether `%s` asks for help is %s", (kdl, line, help) => {
  expect(parse(kdl, line).help).toBe(help);
});

test("names that every object has are ordinary names", () => {
  const kdl = 'flag "--__proto__ <x>" var=#true; flag "--constructor"; arg "[toString]" env="valueOf"';
  const values = valuesOf(parse(kdl, "--__proto__ a"));
  expect(Object.entries(values)).toEqual([["__proto__", ["a"]]]);
  expect(values.constructor).toBeUndefined();
});

test("a message shows a word without its escape sequences, and cut short", () => {
  expect(refusal("", `\x1b[2J\n${"x".repeat(5000)}`).message).toMatch(/^unexpected argument ` x{60,80}\.\.\.`$/);
});

test("a huge command line is read in one pass", () => {
  const spec = parseSpec('flag "-v" count=#true; flag "--l <l>" var=#true delimiter=","; arg "[rest]..."');
  const size = 200_000;
  const argv = [`-${"v".repeat(size)}`, `--l=${",".repeat(size - 1)}`, ...Array(size).fill("--unknown")];
  const { v, l, rest } = valuesOf(parseArgv(spec, argv, {}));
  expect([v, l.length, rest.length]).toEqual([size, size, size]);
});
