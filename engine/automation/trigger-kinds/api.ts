import * as z from "zod/mini";
import { triggerKind } from "./kind.ts";
import { Names } from "./values.ts";

/** The service's HTTP API fires it. */
export const api = triggerKind({
  schema: z.strictObject({
    api: z.literal(true),
    allow_args: z.optional(z.union([z.boolean(), Names], "expected true or a list of names")),
  }),
  flags: { api: { type: "switch", help: "Fire on an API call" } },
  describe: () => "api",
  bringsArguments: ({ allow_args }) => Boolean(allow_args),
  appliesToPr: () => true,
});
