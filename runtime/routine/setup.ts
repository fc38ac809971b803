import type { PrHooks } from "../github/pr/host.ts";
import type { MergeHooks } from "../landing/host.ts";
import type { FileOpener } from "../workspace/edit/disk.ts";
import type { Catalog } from "./catalog.ts";
import type { RoutineHost } from "./host.ts";
import type { Interceptor } from "./interceptor.ts";
import type { StateStore } from "./state.ts";

/** What a door gives one run: where it runs, which routines there are, and how the door takes part in it. */
export interface RunSetup {
  host: RoutineHost;
  catalog: Catalog;
  /** They wrap every call of a primitive, in called routines too. The first is the outermost. */
  interceptors?: readonly Interceptor[];
  hooks?: PrHooks & MergeHooks;
  /** Without it, `joue.state` lasts one run. */
  state?: StateStore;
  /** The automation that started the run. `joue.stop` ends it. */
  automation?: { name: string; stop(): void };
  /** Opens the files that edits are planned on, in place of the work tree's. */
  openFile?: FileOpener;
}
