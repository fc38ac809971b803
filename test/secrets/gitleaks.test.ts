import fc from "fast-check";
import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { searcherOf } from "../../runtime/workspace/secrets/rules/pattern.ts";
import { githubToken, noise } from "./samples.ts";
import { places, project } from "./setup.ts";

const ACME = `[[rules]]\nid = "acme"\nregex = '''acme_(\\w{12,})'''\nkeywords = ["ACME_"]\n`;
const SECRET = noise(20);
const FILES = { "a.txt": `acme_${SECRET}\n${githubToken()}\n`, "test/b.txt": `see acme_${noise(20, "b")}\n` };
const [A, GITHUB, B] = ["a.txt:1 acme", "a.txt:2 github", "test/b.txt:1 acme"];
const DEFAULTS = "[extend]\nuseDefault = true\n";

test.each([
  ["rules replace the defaults", ACME, [A, B]],
  ["useDefault keeps them", DEFAULTS + ACME, [A, GITHUB, B]],
  ["disabledRules", `${DEFAULTS}disabledRules = ["github"]\n${ACME}`, [A, B]],
  ["allowlists alone keep them", "[allowlist]\npaths = ['^test/']", [GITHUB]],
  ["an allowlist applies to them", "[[allowlists]]\nregexes = ['^ghp_']", []],
  [
    "an extended file's rule gains an allowlist",
    `[extend]\npath = "rules/base.toml"\n[[rules]]\nid = "acme"\n[[rules.allowlists]]\npaths = ['^test/']`,
    [A],
  ],
  ["a rule's path", `${ACME}path = '^test/'`, [B]],
  ["entropy", `${ACME}entropy = 5`, []],
  ["a stopword", `${ACME}[rules.allowlist]\nstopwords = ["${SECRET.slice(2, 9).toUpperCase()}"]`, [B]],
  ["regexTarget line", `${ACME}[[rules.allowlists]]\nregexTarget = "line"\nregexes = ['^see ']`, [A]],
  ["regexTarget match", `${ACME}[[rules.allowlists]]\nregexTarget = "match"\nregexes = ['^acme_']`, []],
  ["condition AND", `${ACME}[[rules.allowlists]]\ncondition = "AND"\npaths = ['txt']\nregexes = ['^${SECRET}$']`, [B]],
  ["targetRules", `${DEFAULTS}${ACME}[[allowlists]]\ntargetRules = ["acme"]\npaths = ['txt']`, [GITHUB]],
  [
    "a generic rule gives way",
    `${ACME}[[rules]]\nid = "generic-key"\nregex = '[a-z]+_(\\w{20,})'`,
    [A, "a.txt:2 generic-key", B],
  ],
  [
    "a keyword inside another's",
    `${ACME}[[rules]]\nid = "x"\nregex = '^see'\nkeywords = ["cme"]`,
    [A, "test/b.txt:1 x", B],
  ],
])(".gitleaks.toml: %s", async (_, config, expected) => {
  const { scan } = await project({ ...FILES, ".gitleaks.toml": config, "rules/base.toml": ACME });
  expect(places(await scan())).toEqual(expected);
});

test("--config stands in for .gitleaks.toml", async () => {
  const { scan } = await project({ ...FILES, ".gitleaks.toml": "broken", "other.toml": ACME });
  const { json } = await scan("--config", "other.toml", "a.txt");
  expect(json).toMatchObject({
    rules: 1,
    config: "other.toml",
    findings: [{ redacted: `acme_${SECRET.slice(0, 4)}****` }],
  });
  expect((await scan("--config", "missing.toml")).code).toBe(3);
});

test("a short secret is hidden wholly, also where it recurs with no rule to know it", async () => {
  const config = `[[rules]]\nid = "pin"\nregex = '(pin) (\\w+)'\nsecretGroup = 2`;
  const { scan } = await project({
    ".gitleaks.toml": config,
    "a.txt": "was tulip, now pin daisy",
    "b.txt": "pin tulip",
  });
  expect((await scan()).json.findings.map(({ redacted }) => redacted)).toEqual(["was ****, now pin ****", "pin ****"]);
});

test.each([
  [`title = "${SECRET}`, ".gitleaks.toml:1: "],
  [`${ACME}[rules.allowlist]\nregexes = ['(${SECRET}']`, "regexes[0] is not an RE2 pattern: missing closing )"],
  [`${ACME}secretGroup = 2`, "has no group 2"],
  [`${ACME}entropy = "high"`, "$.rules[0].entropy"],
  ['[[rules]]\nid = "empty"', "rule empty has no regex and no path"],
  ['[extend]\npath = "gone.toml"', "gone.toml does not exist"],
  ['[extend]\npath = ".gitleaks.toml"', "more than 5 files"],
])("a broken .gitleaks.toml is refused without being quoted: %#", async (config, message) => {
  const { scan } = await project({ ...FILES, ".gitleaks.toml": config });
  const { code, json, stdout, stderr } = await scan();
  expect([code, json.error.message]).toEqual([4, expect.stringContaining(message)]);
  expect(stdout + stderr).not.toContain(SECRET);
});

test("a rule that reads to the end of the line after each of 5,000 matches", async () => {
  const config = `[[rules]]\nid = "far"\nregex = 'pin=\\w+(?:.*!$)?'\n[rules.allowlist]\nregexTarget = "line"\nregexes = ['\\d$']`;
  const { scan } = await project({ ".gitleaks.toml": config, "a.txt": `pin=a${" !".repeat(40)} `.repeat(5000) });
  expect((await scan("a.txt")).json.findings).toHaveLength(5000);
});

test.each([String.raw`(?i)[\w.-]{0,50}?(?:key)[ =]+(\w{3,})(?:\s|$)`, String.raw`^key|\bkey\b`, "(?s)<.{9,}?>"])(
  "searching %s in windows finds what one plain search finds",
  (source) => {
    const search = searcherOf(source, undefined, "");
    const piece = fc.constantFrom(
      "key",
      "=",
      " ",
      "\n",
      "<",
      ">",
      "a-",
      "b".repeat(70),
      " ".repeat(300),
      "c".repeat(900),
    );
    const property = fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      const text = pieces.join("");
      const plain = [];
      for (const matcher = RE2JS.compile(source).matcher(text); matcher.find(); )
        plain.push({ start: matcher.start(), end: matcher.end() });
      expect([...search(text)].map(({ whole }) => whole)).toEqual(plain);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  },
);
