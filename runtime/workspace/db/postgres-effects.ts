import { refusedWrite } from "./database.ts";

/** Functions of Postgres and its stock extensions whose effect no rollback undoes. */
const ACTING = [
  "pg_(terminate|cancel)_backend",
  "pg_(reload_conf|rotate_logfile|promote|switch_wal|create_restore_point|log_backend_memory_contexts)",
  "pg_(backup_(start|stop)|(start|stop)_backup|wal_replay_(pause|resume))",
  "pg_((create|copy)_(physical|logical)|drop)_replication_slot",
  "pg_(replication_slot_advance|logical_slot_get(_binary)?_changes|logical_emit_message)",
  "pg_stat_(statements_)?reset\\w*",
  "pg_file_(write|rename|unlink)",
  "lo_export",
  "dblink(_exec|_open|_send_query)?",
];

const CALL = new RegExp(`\\b(${ACTING.join("|")})"?\\s*\\(`, "i");
/** Comments and plain strings. A quoted name is matched too, so that a quote mark inside it opens no string. */
const NOT_CODE = /"[^"]*"|'[^']*'|--[^\n]*|\/\*.*?\*\//gs;

/** Refuses SQL that calls one of those functions. It only guards against mistakes: an indirect call gets past. */
export const assertNoEffects = (sql: string): void => {
  const code = sql.replace(NOT_CODE, (found) => (found.startsWith('"') ? found : " "));
  const [, name] = code.match(CALL) ?? [];
  if (name) throw refusedWrite(`${name} acts outside the transaction`);
};
