import { JouetError, messageOf } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { digestOf } from "../trust.ts";
import type { Files } from "./contents.ts";
import { manifestOf, needsNewerJouet } from "./manifest.ts";
import type { Pin } from "./pins.ts";
import type { Checked, Withheld } from "./source.ts";

export const withheld = (name: string, state: Withheld["state"], why: string, hint?: string): Withheld => ({
  state,
  problem: new JouetError("precondition", `the plugin ${name} does not run: ${why}`, { hint }),
});

export const checkManifest = (name: string, files: Files, place: string, state: "verified" | "enforced"): Checked => {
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
export const verify = (name: string, { digest }: Pin, files: Files, place: string, hint: string): Checked => {
  const found = digestOf(files);
  if (found === digest) return checkManifest(name, files, place, "verified");
  const why = `${place} is not what was pinned (pinned digest ${digest}, found ${found})`;
  return { ...withheld(name, "mismatch", why, hint), files };
};
