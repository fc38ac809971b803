import fc from "fast-check";
import { expect, test } from "vitest";
import { ArgvError, parseArgv } from "../../runtime/usage/argv.ts";
import { completeWords } from "../../runtime/usage/complete.ts";
import { renderHelp } from "../../runtime/usage/help.ts";
import { parseSpec, SpecError } from "../../runtime/usage/kdl/parse.ts";

const OPTIONS = { seed: 2026, numRuns: 2000 };
const from = (text, separator = " ") => fc.constantFrom(...text.split(separator));

const head = from(
  'flag "-a --all"|flag "-b <x>"|flag "--c <x>..."|flag "--d <x> <y>"|arg "<p>"|arg "[q]..."|arg "[-- r]"',
  "|",
);
const property = from(
  'var=#true count=#true var_min=2 var_max=1 default="1" env="E" delimiter="," required=#true negate="--no" ' +
    'conflicts="-a" overrides="-b" requires="p" default_missing="m" require_equals=#true value_terminator=";" ' +
    'allow_hyphen_values=#true double_dash="preserve" bool_value=#true exclusive=#true {choices;} {choices\tx\ty}',
);
const declaration = fc.tuple(head, fc.array(property, { maxLength: 2 })).map((parts) => parts.flat().join(" "));
const wellFormed = fc.array(declaration, { maxLength: 3 }).map((lines) => lines.join("\n"));
const noise = fc.oneof(fc.string({ unit: "binary", maxLength: 4 }), from('" { } # /- \\ = ( \n … <'));
const damaged = fc
  .tuple(wellFormed, fc.nat(60), noise)
  .map(([kdl, at, text]) => kdl.slice(0, at) + text + kdl.slice(at));
const word = fc.oneof(from("-a -ab -b -b=x --c --c=x,y --d --no --all=no -- - ; x y -1 -h"), noise);

const attempt = (action, Expected) => {
  try {
    return action();
  } catch (error) {
    expect(error).toBeInstanceOf(Expected);
    expect(error.message).not.toContain("\n");
  }
};

test("a damaged spec is read, or refused with a SpecError", () => {
  fc.assert(
    fc.property(damaged, (kdl) => void attempt(() => parseSpec(kdl), SpecError)),
    OPTIONS,
  );
});

test("any command line is read, or refused with an ArgvError", () => {
  fc.assert(
    fc.property(wellFormed, from("error value"), fc.array(word), word, (kdl, unknownFlags, argv, other) => {
      const spec = attempt(() => parseSpec(kdl, { unknownFlags }), SpecError);
      if (!spec) return;
      expect(JSON.parse(JSON.stringify(spec))).toEqual(spec);
      attempt(() => parseArgv(spec, argv, { E: other }), ArgvError);
      completeWords(spec, argv, other);
      renderHelp({ command: "joue x", about: "x", spec });
    }),
    OPTIONS,
  );
});
