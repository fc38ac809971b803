import { RUN_KINDS } from "../workspace/ledger/entry.ts";
import { declareFunction, notFoundIfNil, type Primitive, readsWith } from "./declaration.ts";

const queries = (): Promise<typeof import("../workspace/ledger/query.ts")> => import("../workspace/ledger/query.ts");

export const LEDGER_PRIMITIVES: Primitive[] = [
  declareFunction({
    name: "ledger.entries",
    about: "What was recorded in this work tree, newest first: command shapes, exit codes and decisions",
    ...readsWith("ledger.read"),
    flags: {
      event: { type: "string", help: "Only this event, such as post-tool-use or fix" },
      since: { type: "string", placeholder: "DURATION", help: "Only the entries no older than this, such as 2h" },
      limit: { type: "integer", placeholder: "N", default: "100", help: "At most this many entries" },
      all_repos: { type: "switch", help: "Every work tree's entries" },
    },
    fixture: { fromList: async (list, query, { clock }) => (await queries()).entriesIn(list, query, clock.now()) },
    load: async () => (await queries()).entries,
  }),
  declareFunction({
    name: "ledger.last_run",
    command: "ledger last-run",
    about: "The newest test, lint or build run, whether it was full, and whether the files have changed since",
    ...readsWith("ledger.read"),
    args: { kind: { type: "string", choices: RUN_KINDS, help: "Only a run of this kind" } },
    exitCode: notFoundIfNil,
    fixture: { fromList: async (list, { kind }) => (await queries()).lastRunIn(list, kind) },
    load: async () => (await queries()).lastRun,
  }),
];
