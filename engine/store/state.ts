import * as is from "../../runtime/github/api/shape.ts";
import { Entries } from "./entries.ts";

/** What routines saved with `joue.state`, by `stateKey`. */
export const savedStates = new Entries("state", is.anything);

/** One state for each automation, repository and PR. */
export const stateKey = (automationKey: string, repoId: number | undefined, pr: number | null | undefined): string =>
  `${automationKey} ${repoId ?? ""}#${pr ?? ""}`;
