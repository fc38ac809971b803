import { CAPABILITIES } from "../../runtime/base/capabilities.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { Entries } from "./entries.ts";
import type { Infer } from "./format.ts";
import type { Sql } from "./sql.ts";

/** Whose repositories are served, and what their routines may do. */
const Scope = is.object({
  owners: is.array(is.string),
  allowed: is.array(is.oneOf(...CAPABILITIES)),
  allowedHosts: is.array(is.string),
});

/** Under the empty key: the scope of the service that started last. */
export const lastScope = new Entries("service scope", Scope);

export const saveScope = (sql: Sql, { owners, allowed, allowedHosts }: Infer<typeof Scope>): Promise<void> =>
  sql.write((query) => lastScope.set(query, "", { owners, allowed, allowedHosts }));
