import * as z from "zod/mini";
import type { LockedPackage } from "../../deps/lockfiles/package.ts";
import type { Sources } from "../source/sources.ts";

/** Old packages have `false` or a list in these fields, which Node ignores. */
const text = z.catch(z.optional(z.string()), undefined);

export const Manifest = z.object({
  name: text,
  version: text,
  types: text,
  typings: text,
  main: text,
  module: text,
  exports: z.optional(z.unknown()),
  imports: z.optional(z.unknown()),
});

export interface NpmPackage {
  locked: LockedPackage;
  sources: Sources;
  manifest: z.infer<typeof Manifest>;
}
