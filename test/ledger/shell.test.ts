import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { classify } from "../../runtime/workspace/ledger/classify/index.ts";
import { onlyRewrites } from "../../runtime/workspace/ledger/classify/rewrites.ts";
import { readLine } from "../../runtime/workspace/shell/commands.ts";
import { shapeOf } from "../../runtime/workspace/shell/shape.ts";
import { scratch, write } from "../support/cli.ts";

const SEEDED = { seed: 7, numRuns: 3000 };

describe("a command's shape", () => {
  test.each([
    ["cd web && CI=1 npm run test:unit 2>&1 | tail -20", "cd <arg> && npm run <arg> | tail <arg>"],
    ["/usr/bin/git -C status log --format=%H -n 3 main", "git -C <arg> log --format=<v> -n <arg> <arg>"],
    ["gh pr view status; git checkout status", "gh pr view <arg>; git checkout <arg>"],
    ["npm run test", "npm run <arg>"],
    ["sudo -u bob env A=b timeout -k 1 5 nohup mise x go@1 -- go test ./...", "go test <arg>"],
    ["sudo --host prod make", "sudo --host <arg> <arg>"],
    ["echo '--hunter' \"-abc\" -abcd --Upper -- --ok", "echo <arg> <arg> <arg> <arg> -- --ok"],
    ["cat <<EOF > notes.txt\nrm -rf secret\nEOF\nls # and secret", "cat; ls"],
    ["KEY=$(pass show x) && $TOOL a & sleep 1", "<arg> <arg> & sleep <arg>"],
    ["for f in a b; do wc -l $f; done", "for <arg> in <arg>…; do wc -l <arg>; done"],
    ["if [[ -f a ]]; then (ls); else { pwd; }; fi", "if [[ <arg> ]]; then (ls); else { pwd; }; fi"],
    ["ghp_abc; curl --sk-live-abc; ./a1b2c3d4e5f6a7b8c9d0e1f2a3", "<redacted>; curl <redacted>; <redacted>"],
    ["echo 'never closed\nsecret", "<unparsed>"],
  ])("of %j", (command, shape) => expect(shapeOf(command)).toBe(shape));

  const PROGRAMS = "git|gh pr|npm run|cargo|curl|sudo -u CANARY ls|env A=CANARY make|timeout CANARY go|sh -c|sudo -Z";
  const VALUES = [
    ...["canary", "'canary'", '"a; canary"', "a\\ canary", "$canary", "$(echo canary)", "`echo canary`", "'--canary'"],
    ...["--key=canary", "-kcanary", "<(cat canary)", "> canary", "<<< canary", "$'\\ncanary'", "'\ncanary\n'"],
    ...["--key canary", "2>canary", "{canary,b}", "$((canary))", '"$(cat <<E\ncanary)\nE\n)"'],
  ];
  const simple = fc
    .tuple(fc.constantFrom(...PROGRAMS.split("|")), fc.array(fc.constantFrom(...VALUES), { maxLength: 4 }))
    .map(([program, values]) => [program, ...values].join(" "));
  const FORMS = [
    ...["&&", "||", "|", ";", "&", "\n", "# canary\n"].map((operator) => (a, b) => `${a} ${operator} ${b}`),
    (a, b) => `canary=canary ${a}; ( ${b} )`,
    (a, b) => `for canary in canary; do ${a}; done; ${b}`,
    (a, b) => `if [[ canary ]]; then ${a}; else ${b}; fi`,
    (a, b) => `case canary in canary) ${a};; *) ${b};; esac`,
    (a, b) => `canary() { ${a}; }; cat <<canary\ncanary canary\ncanary\n${b}`,
  ];
  const { line } = fc.letrec((tie) => ({
    line: fc.oneof(
      { maxDepth: 3 },
      simple,
      fc.tuple(fc.constantFrom(...FORMS), tie("line"), tie("line")).map(([form, a, b]) => form(a, b)),
    ),
  }));

  test("holds no value, wherever the value is and wherever the line was cut off", () => {
    let parsed = 0;
    fc.assert(
      fc.property(line, fc.nat(), (command, cut) => {
        if (shapeOf(command) !== "<unparsed>") parsed++;
        expect(shapeOf(command)).not.toMatch(/canary/i);
        // A definition that is cut short is a call of that name.
        const start = command.replace(/canary(\(\)|=)/g, "f$1").slice(0, cut % (command.length + 1));
        expect(shapeOf(start)).not.toMatch(/canary/i);
      }),
      SEEDED,
    );
    expect(parsed).toBeGreaterThan(SEEDED.numRuns * 0.8);
  });

  const PIECES = [
    ..." \n\\'\"`$(){}[]<>|&;!#=*~-\0é",
    ..."$( ${ (( [[ ]] <<E \nE\n if then fi for do done case in esac cd sh -c npm test env coproc time".split(" "),
  ];
  const read = (text) => {
    expect(shapeOf(text).length).toBeLessThan(510);
    onlyRewrites(readLine(text, { cwd: "/", exitCode: 0 }));
  };

  test("is short for any text at all, and reading it never throws", () => {
    const soup = fc.array(fc.constantFrom(...PIECES, " "), { maxLength: 40, size: "max" });
    fc.assert(
      fc.property(soup, (pieces) => read(pieces.join(""))),
      SEEDED,
    );
  });

  test.each([
    "(",
    "$(",
    "$((",
    "${a:-",
    '"$(',
    "{ ",
    "[",
    "{a,",
    "a|",
    "a&&",
    "env ",
    "! ",
    "`",
    "a ",
    "cd a;",
    "<<E ",
  ])("is found for %j repeated up to the limit", (piece) => read(`${piece.repeat(65_000 / piece.length)}a`));
});

describe("whose exit code a line's is", () => {
  test.each([
    ["a && b && c", 0, "a b c"],
    ["a && b", 1, "b"],
    ["a; b", 0, "b"],
    ["a || b", 0, ""],
    ["a || b && c", 0, "c"],
    ["a || b", 1, "b"],
    ["a | b", 0, "b"],
    ["set -euo pipefail; a | b", 1, "a b"],
    ["(set -o pipefail); a | b", 0, "b"],
    ["a &", 0, ""],
    ["! a", 0, ""],
    ["time (a && { b; }) > log", 0, "a b"],
    ["bash -lc 'a && b'", 0, "bash a b"],
    ["b $(a)", 0, "b"],
    ["if a; then b; fi", 0, ""],
  ])("%j that exits %i", (text, exitCode, programs) => {
    const known = readLine(text, { cwd: "/", exitCode }).invocations.filter((each) => each.exitCode === exitCode);
    expect(known.map(({ words }) => words[0]).join(" ")).toBe(programs);
  });
});

test.each([
  ["cd web && a", "/p/web"],
  ["cd 'my dir'; cd ..; a", "/p"],
  ["(cd web); a", "/p"],
  ["cd ~/x && a", "/home/x"],
  ["cd $DIR && a", undefined],
  ["cd - && a", undefined],
  ["cd $DIR; cd /q; a", "/q"],
  ["if b; then cd web; fi; a", undefined],
])("the directory of the last command in %j", (text, cwd) =>
  expect(readLine(text, { cwd: "/p", home: "/home" }).invocations.at(-1).cwd).toBe(cwd),
);

const verdict = async (command, cwd = "/nowhere") => {
  const check = await classify(command.split(" "), cwd);
  return check ? `${check.full ? "full" : "partial"} ${check.kind}` : "nothing";
};

test.each(
  Object.entries({
    "full test": `npm test, npm run -s test, yarn test, bun run test, mise run ci, make -j 4 test, just e2e, node --test,
      node --import tsx --test, npx vitest, npx -y vitest@4 run, pnpm vitest run, pnpm exec jest, go test -count 1 ./...,
      uv run pytest -x -n 4, python3 -m unittest discover, bundle exec rspec, ./gradlew test, cargo +nightly test --all,
      cargo nextest run --workspace, node_modules/.bin/vitest run --reporter dot`,
    "partial test": `npm run test:unit, npm test -- a.js, pnpm --filter web test, node --test a.js, vitest run -t name,
      pytest -kslow, pytest a.py, go test, go test -run X ./..., cargo test --workspace --lib, bats tests,
      cargo test --workspace -- name, mvn test -Dtest=A`,
    "full lint":
      "pnpm lint, npm run typecheck, ruff check ., actionlint, hk check --all, go vet ./..., cargo fmt --all --check",
    "partial lint":
      "npx eslint ., mypy, hk run check, hk check --all --step a, jouet diag check --changed, ruff check a.py",
    "full build": "tsc --noEmit, npm run build, cargo check --workspace, cargo test --workspace --no-run, swift build",
    nothing: `npm ci, pnpm ci, npm lint, npm run lint:fix, make, make -n test, pytest --help, vitest watch, tsc --version,
      hk check --plan, hk fix, jouet diag delta, cargo fmt, node a.js --test, echo npm test, constructor`,
  }).flatMap(([kind, commands]) => commands.split(/,\s+/).map((command) => [command, kind])),
)("`%s` is %s", async (command, kind) => expect(await verdict(command)).toBe(kind));

test.each([
  ['[package]\nname = "a"', "cargo test", "", "full"],
  ['[workspace]\nmembers = ["crates/*"]', "cargo test", "", "full"],
  ['[workspace]\nmembers = ["crates/*"]', "cargo test", "/crates/b", "partial"],
  ['[workspace]\nmembers = ["crates/*"]', "cargo test -p b", "", "partial"],
  ['[workspace]\nmembers = ["crates/*"]', "cargo test -p b --package=c", "", "full"],
  ['[workspace]\nmembers = ["crates/*"]\ndefault-members = ["crates/b"]', "cargo test", "", "partial"],
  ['[package]\nname = "a"\n[workspace]\nmembers = ["crates/b"]', "cargo test", "", "partial"],
  ["not [ toml", "cargo test", "", "partial"],
])("with the manifest %j, `%s` in .%s is %s", async (manifest, command, folder, scope) => {
  const root = scratch();
  write(`${root}/Cargo.toml`, manifest);
  for (const name of ["b", "c"]) write(`${root}/crates/${name}/Cargo.toml`, `[package]\nname = "${name}"`);
  expect(await verdict(command, root + folder)).toBe(`${scope} test`);
});
