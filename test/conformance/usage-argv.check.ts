import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { ArgvError, parseArgv } from "../../runtime/usage/argv.ts";
import { parseSpec } from "../../runtime/usage/kdl/parse.ts";

const folder = process.env.CONFORMANCE_DATA;
if (!folder) throw new Error("set CONFORMANCE_DATA to the folder that holds usage-argv.json");
const vectors = JSON.parse(readFileSync(resolve(import.meta.dirname, "../..", folder, "usage-argv.json"), "utf8"));

// The vectors write a count as one `true` for each occurrence.
const asVector = ([name, value]) => [name, typeof value === "number" ? Array(value).fill(true) : value];

const outcome = ({ spec, argv, env = {} }) => {
  try {
    const { args, flags } = parseArgv(parseSpec(spec), argv, env);
    return { ok: { args, flags: Object.fromEntries(Object.entries(flags).map(asVector)) } };
  } catch (error) {
    if (error instanceof ArgvError) return { error: error.kind };
    throw error;
  }
};

test.each(vectors)("$id", (vector) => {
  const { ok, error } = vector.expect;
  expect(outcome(vector)).toEqual(ok ? { ok: { args: ok.args ?? {}, flags: ok.flags ?? {} } } : { error });
});
