import * as is from "../../runtime/github/api/shape.ts";
import type { Infer } from "./format.ts";

/** A repository as stored values name it. */
export const StoredRepo = is.object({ id: is.number, name: is.string, installation: is.optional(is.number) });
export type StoredRepo = Infer<typeof StoredRepo>;
