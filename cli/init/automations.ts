import { stringify } from "smol-toml";
import { REPOSITORY_FILE } from "../../engine/automation/repository-file.ts";
import { PR_CHANGED, QUEUE_CHANGED } from "../../engine/github/webhook-payload.ts";
import {
  DEPENDENCY_WORDS,
  type GeneratedFile,
  LAND_COMMENT,
  type LandingSetup,
  labelWords,
  landWords,
  queueWords,
} from "../../runtime/workflows/landing.ts";
import type { InitArgs } from "./command.ts";

/** The service's counterpart of the landing workflows. */
export const automationsFile = (setup: LandingSetup, { dependencies, comment }: InitArgs): GeneratedFile => {
  const landing = (selection: string[], trigger: object, report: string): object => ({
    routine: "land",
    args: landWords(setup, selection),
    report,
    on: [trigger],
  });
  const queue = {
    routine: "queue",
    args: queueWords(setup),
    // To cancel the runs of candidates that are no longer needed.
    permissions: { actions: "write" },
    on: [{ github: QUEUE_CHANGED, labels: [setup.label] }, { every: "10m" }],
  };
  const automation = {
    ...(setup.queue
      ? { queue }
      : { "auto-land": landing(labelWords(setup.label), { github: PR_CHANGED, labels: [setup.label] }, "check") }),
    ...(dependencies && {
      "land-dependencies": landing(
        DEPENDENCY_WORDS,
        { github: PR_CHANGED, authors: ["dependabot", "renovate"] },
        "check",
      ),
    }),
    ...(comment && {
      "land-on-comment": landing(["--wait", "--timeout", "55m"], { comment: LAND_COMMENT }, "comment"),
    }),
  };
  return { path: REPOSITORY_FILE, text: `${stringify({ automation }).trimEnd()}\n` };
};
