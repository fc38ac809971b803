import * as z from "zod/mini";
import { messageOf } from "../../../runtime/base/errors.ts";
import { parseInterval } from "../../../runtime/base/text/duration.ts";

/** A schema that converts a value with `read`. Whatever that throws becomes the message. */
export const readAs = <T>(read: (value: unknown) => T) =>
  z.pipe(
    z.unknown(),
    z.transform((input, context): T => {
      try {
        return read(input);
      } catch (error) {
        context.issues.push({ code: "custom", message: messageOf(error), input });
        return z.NEVER;
      }
    }),
  );

/** A list, or its one item. */
export const Names = z.pipe(
  z.transform((value) => [value].flat()),
  z.array(z.string()),
);

export const interval = (leastSeconds: number) => readAs((value) => parseInterval(value, leastSeconds));

/** The `EventFilters`, for the kinds that fire on GitHub's events. */
export const FILTER_KEYS = {
  labels: z.optional(Names),
  branches: z.optional(Names),
  authors: z.optional(Names),
  merged: z.optional(z.boolean()),
  draft: z.optional(z.boolean()),
};

export const FILTER_FLAGS = {
  label: { type: "list", key: "labels", help: "Only for a PR or an issue with this label" },
  branch: { type: "list", key: "branches", help: "Only for this branch, or PRs into it" },
} as const;
