import * as z from "zod/mini";
import { parseJson, validate } from "../../../base/text/json.ts";
import type { Operation } from "./operation.ts";

const Text = z.string().check(z.refine((text) => !/\p{Surrogate}/u.test(text), "half of a surrogate pair is not text"));
const COUNT_FAULT = 'expected a whole number above 0, or "all"';

const Edit = z
  .strictObject({
    path: Text,
    old: z.nullish(Text),
    new: Text,
    count: z.nullish(z.union([z.int().check(z.positive(COUNT_FAULT)), z.literal("all")], COUNT_FAULT)),
  })
  .check(z.refine(({ old, count }) => old || !count, "an edit with no `old` creates the file, and takes no `count`"));

export const parseJsonEdits = (spec: string): Operation[] => {
  const value = parseJson(spec, "spec");
  const edits = Array.isArray(value) ? validate(z.array(Edit), value, "spec") : [validate(Edit, value, "spec")];
  return edits.map(({ path, old, new: text, count }) =>
    old
      ? { kind: "replace", path, old, new: text, count: count ?? 1, wholeLines: false }
      : { kind: "create", path, text },
  );
};
