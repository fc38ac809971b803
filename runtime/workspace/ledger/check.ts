import { normalize } from "node:path";
import type { RunKind } from "./entry.ts";

/** What a command checks. */
export interface CheckScope {
  kind: RunKind;
  full: boolean;
  /** Names a partial run's selection, where that can be known. */
  selector?: string | undefined;
  /** Set where hk or `jouet diag` left no changed file out. */
  covers?: "all" | "changed" | undefined;
  /** Where it ran, from the shell's directory, if an option moved it. */
  directory?: string | undefined;
}

export const DIAG_SHAPE = "jouet diag check";

/** The scope of a run with this selection of tests or files. It is full if the selection is empty. */
export const scopeOfSelection = (kind: RunKind, tool: string, selection: string[]): CheckScope =>
  selection.length === 0 ? { kind, full: true } : { kind, full: false, selector: [tool, ...selection].join(" ") };

/** A check by hk or `jouet diag` of these files, or of the changed ones. */
export const filesCheck = (files: string[]): CheckScope =>
  files.length === 0
    ? { kind: "lint", full: false, selector: "changed files", covers: "changed" }
    : scopeOfSelection("lint", "files", files.map(normalize).sort());
