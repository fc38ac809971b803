import { expect, test } from "vitest";
import { nearest } from "../../runtime/base/text/nearest.ts";

test.each([
  ["lnad", ["sweep", "land"], ["land"]],
  ["ship", ["ship-check", "skip"], ["skip", "ship-check"]],
  ["-json", ["--json", "--yes"], ["--json"]],
  ["--x", ["--y", "-h"], []],
  ["deploy", ["land", "sweep"], []],
  ["tests", ["test1", "test2", "test3", "test4"], ["test1", "test2", "test3"]],
])("suggestions for %s", (word, candidates, expected) => {
  expect(nearest(word, candidates)).toEqual(expected);
});
