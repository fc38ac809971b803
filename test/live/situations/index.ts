import type { Situation } from "../situation.ts";
import { appSituations } from "./app.ts";
import { jobTokenSituations } from "./job-token.ts";
import { landingSituations } from "./landing.ts";
import { queueSituations } from "./queue.ts";
import { ruleSituations } from "./rules.ts";
import { runSituations } from "./runs.ts";

export const SITUATIONS: Situation[] = [
  ...landingSituations,
  ...ruleSituations,
  ...runSituations,
  ...queueSituations,
  ...jobTokenSituations,
  ...appSituations,
];

/** An open question that no API can ask. Every whole run names it, so that it is not taken as settled. */
export const MANIFEST_FLOW = {
  name: "app-manifest",
  question: "Does GitHub accept the service's manifest and hand back an App?",
  reason: "it needs a person in a browser, and no API deletes the App afterwards",
};
