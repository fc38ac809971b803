import * as z from "zod/mini";
import { parseJson, validate } from "../../../../base/text/json.ts";

const diagnostic = z.object({
  step: z.nullish(z.string()),
  severity: z.nullish(z.string()),
  message: z.string(),
  path: z.nullish(z.string()),
  range: z.nullish(z.object({ start: z.object({ line: z.number(), column: z.nullish(z.number()) }) })),
  rule: z.nullish(z.string()),
});

const step = z.object({
  name: z.string(),
  status: z.string(),
  effects: z.nullish(z.array(z.object({ effect: z.nullish(z.string()) }))),
  diagnostics: z.nullish(z.array(diagnostic)),
  parse_warnings: z.nullish(z.array(z.string())),
  output: z.nullish(z.string()),
  skip_reason: z.nullish(z.string()),
  failure_allowed: z.nullish(z.boolean()),
});

const result = z.object({
  status: z.enum(["passed", "failed", "cancelled"]),
  failure: z.nullish(z.string()),
  reason: z.nullish(z.string()),
  steps: z.array(step),
});

export type HkStep = z.infer<typeof step>;
export type HkResult = z.infer<typeof result>;

export const parseHkResult = (stdout: string): HkResult =>
  validate(result, parseJson(stdout, "its output"), "its output");
