import * as is from "../../runtime/github/api/shape.ts";
import { Entries } from "./entries.ts";

/** `joue.state`. */
export const savedStates = new Entries("state", is.anything);

/** One state for each automation, repository and PR. */
export const stateKey = (automationKey: string, repoId: number | undefined, pr: number | null | undefined): string =>
  `${automationKey} ${repoId ?? ""}#${pr ?? ""}`;
