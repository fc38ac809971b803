import fc from "fast-check";
import { expect, test } from "vitest";
import { newFindings } from "../../runtime/workspace/diag/delta/pair.ts";

const OPTIONS = { seed: 20270102, numRuns: 500 };

/** A file is a list of lines: null for a harmless one, else the fault on it. Few messages, so that many are alike. */
const fault = fc.record({
  rule: fc.constantFrom("a", "b"),
  message: fc.constantFrom("unused x1", "unused x2", "too long, at line LINE"),
  anchor: fc.constantFrom("p", "q"),
});
const file = fc.array(fc.option(fault, { freq: 2 }), { maxLength: 40, size: "max" });
const edits = fc.array(fc.record({ at: fc.nat(), lines: fc.integer({ min: -5, max: 20 }) }), { maxLength: 5 });

const findingsOf = (lines) =>
  lines.flatMap((one, at) =>
    one ? { ...one, file: "f", line: at + 1, source_step: "s", message: one.message.replace("LINE", at + 1) } : [],
  );

/** Inserts harmless lines, or deletes lines of any kind. */
const edited = (lines, changes) =>
  changes.reduce(
    (text, { at, lines: count }) =>
      text.toSpliced(at % (text.length + 1), Math.max(0, -count), ...Array(Math.max(0, count)).fill(null)),
    lines,
  );

test("inserting or deleting lines elsewhere never makes an old finding new", () => {
  fc.assert(
    fc.property(file, edits, fc.boolean(), (lines, changes, anchored) => {
      const seen = (text) => findingsOf(text).map((found) => (anchored ? found : { ...found, anchor: undefined }));
      expect(newFindings(seen(lines), seen(edited(lines, changes)))).toEqual([]);
    }),
    OPTIONS,
  );
});

test("a new finding beside an old one is the one reported, however the lines have moved", () => {
  fc.assert(
    fc.property(file, fault, fc.nat(), fc.nat(3), edits, (rest, old, at, gap, changes) => {
      const place = at % (rest.length + 1);
      const pair = [old, ...Array(gap).fill(null), { ...old, anchor: "new" }];
      const inserts = changes.filter(({ lines }) => lines > 0);
      const after = findingsOf(edited(rest.toSpliced(place, 0, ...(at % 2 ? pair : pair.toReversed())), inserts));
      const reported = newFindings(findingsOf(rest.toSpliced(place, 0, old)), after);
      expect(reported).toEqual(after.filter(({ anchor }) => anchor === "new"));
    }),
    OPTIONS,
  );
});

test("a copy of a faulty line is one new finding", () => {
  fc.assert(
    fc.property(file, fault, fc.nat(), (rest, old, at) => {
      const with_ = (...faults) => findingsOf(rest.toSpliced(at % (rest.length + 1), 0, ...faults));
      expect(newFindings(with_(old), with_(old, old))).toMatchObject([{ rule: old.rule, anchor: old.anchor }]);
    }),
    OPTIONS,
  );
});

test("a changed message is the same finding within three lines, under the same rule", () => {
  const at = (line, message, rule = "r") => ({ file: "f", line, message, rule, source_step: "s" });
  const isNew = (finding) => newFindings([at(10, "before")], [finding]).length === 1;
  expect([at(13, "after"), at(14, "after"), at(10, "before", "other")].map(isNew)).toEqual([false, true, true]);
  expect(newFindings([at(10, "before")], [at(8, "far"), at(11, "near")])).toEqual([at(8, "far")]);
});
