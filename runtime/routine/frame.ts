import type { Context } from "../primitives/declaration.ts";
import type { Catalog } from "./catalog.ts";
import type { RoutineHost } from "./host.ts";
import type { Invocation } from "./invocation.ts";
import type { Journal } from "./journal.ts";

/** Where routines run, and which ones there are. */
export interface Stage {
  host: RoutineHost;
  catalog: Catalog;
}

/** What a routine's `run` came to. */
export interface Returned {
  value: unknown;
  exitCode: number;
}

/** One routine while it runs. `joue.call` starts another. */
export interface Frame {
  invocation: Invocation;
  /** Whether writes are made: it was given `--yes`, and so was every routine above it. */
  acting: boolean;
  dryRun: boolean;
  context: Context & RoutineHost;
  journal: Journal;
  print(line: string): void;
  call(name: string, words: string[]): Promise<Returned>;
}
