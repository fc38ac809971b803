import { JouetError, messageOf } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { digestOf } from "../trust.ts";
import type { PluginFiles } from "./contents.ts";
import { manifestOf, needsNewerJouet } from "./manifest.ts";
import type { Pin } from "./pins.ts";
import type { CheckedPlugin, WithheldPlugin } from "./source.ts";

export const withheld = (name: string, state: WithheldPlugin["state"], why: string, hint?: string): WithheldPlugin => ({
  state,
  problem: new JouetError("precondition", `the plugin ${name} does not run: ${why}`, { hint }),
});

export const checkManifest = (
  name: string,
  files: PluginFiles,
  place: string,
  state: "verified" | "enforced",
): CheckedPlugin => {
  try {
    const manifest = manifestOf(files);
    if (manifest.name !== name) return withheld(name, "invalid", `its manifest calls it ${manifest.name}`);
    if (!needsNewerJouet(manifest)) return { state, files, place };
    return withheld(name, "needs", `it needs jouet ${manifest.jouet}, and this is ${VERSION}`);
  } catch (error) {
    return withheld(name, "invalid", messageOf(error));
  }
};

/** Nothing in the files is looked at unless they are the ones that were pinned. */
export const verify = (
  name: string,
  { digest }: Pin,
  files: PluginFiles,
  place: string,
  hint: string,
): CheckedPlugin => {
  const found = digestOf(files);
  if (found === digest) return checkManifest(name, files, place, "verified");
  const why = `${place} is not what was pinned (pinned digest ${digest}, found ${found})`;
  return { ...withheld(name, "mismatch", why, hint), files };
};
