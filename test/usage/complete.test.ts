import { expect, test } from "vitest";
import { completeWords } from "../../runtime/usage/complete.ts";
import { parseSpec } from "../../runtime/usage/kdl/parse.ts";

const spec = parseSpec(
  `flag "-m --method <m>" help="How\\nat length" { choices squash merge }
  flag "--tag <t>" var=#true delimiter="," { choices bug docs }
  flag "--secret" hide=#true
  arg "[state]" { choices open closed }
  arg "[file]"`,
  { unknownFlags: "error" },
);

test.each([
  ["--", ["--method", "--tag", "--help"]],
  ["-m ", ["squash", "merge"]],
  ["--method=s", ["--method=squash"]],
  ["--tag bug,d", ["bug,docs"]],
  ["--oops --method merge ", ["open", "closed"]],
  ["open ", []],
  ["open a.txt ", ["--method", "--tag", "--help"]],
  ["-- --", []],
])("completing `%s`", (line, words) => {
  const typed = line.split(" ");
  expect(completeWords(spec, typed.slice(0, -1), typed.at(-1)).map(({ word }) => word)).toEqual(words);
});

test("a flag comes with the first line of its help", () => {
  expect(completeWords(spec, [], "--m")).toEqual([{ word: "--method", help: "How" }]);
});
