import { stringify } from "smol-toml";
import { REPOSITORY_FILE } from "../../engine/automation/repository-file.ts";
import { PR_CHANGED } from "../../engine/github/webhook-payload.ts";
import {
  DEPENDENCY_WORDS,
  type GeneratedFile,
  LAND_COMMENT,
  type LandingSetup,
  labelWords,
  landWords,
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
  const automation = {
    "auto-land": landing(labelWords(setup.label), { github: PR_CHANGED, labels: [setup.label] }, "check"),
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
