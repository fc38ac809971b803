import { join } from "node:path";
import { findDirectories } from "../../runtime/directories.ts";
import { JouetError, messageOf } from "../../runtime/errors.ts";
import type { Env } from "../../runtime/host.ts";
import type { Sql } from "./sql.ts";

export const openStore = async (env: Env): Promise<Sql> => {
  const { state } = findDirectories(env);
  if (!state) throw new JouetError("precondition", "the store needs a place: set HOME or XDG_STATE_HOME");
  const path = join(state, "service.db");
  try {
    return await (await import("./sqlite.ts")).openSqlite(path);
  } catch (error) {
    if (error instanceof JouetError) throw error;
    const isUnbuilt = /better[-_]sqlite3/.test(messageOf(error));
    throw new JouetError("failed", `cannot open the store at ${path}: ${messageOf(error).split("\n")[0]}`, {
      hint: isUnbuilt
        ? "it needs the optional package better-sqlite3: install jouet-action again with its install scripts allowed"
        : undefined,
    });
  }
};
