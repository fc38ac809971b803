import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { userInCheckout } from "../git/user.ts";
import { ROOT } from "../support/cli.ts";

export const HK = join(ROOT, "fixtures/hk/hk.mjs");

/** An hk step that warns of each line with TODO in it. */
export const TODO = {
  suffix: ".txt",
  effect: "read",
  format: "gcc",
  check: `awk '/TODO/ { print FILENAME ":" FNR ":1: warning: TODO left in [todo]"; found = 1 } END { exit found }' "$@"`,
};

export const hkConfig = (steps) => ({ "hk.pkl": JSON.stringify({ steps }) });

/** A user in a checkout that has `files` committed. `diag` runs `jouet diag ... --json`. */
export const project = async (files = undefined) => {
  const place = await userInCheckout();
  const callsFile = join(place.base, "hk-calls");
  Object.assign(place.env, {
    JOUET_HK: HK,
    HK_CALLS: callsFile,
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    CARGO_NET_OFFLINE: "true",
  });
  if (files) place.commit("start", files);
  return {
    ...place,
    diag: (command, ...words) => place.jouet("diag", command, "--json", ...words),
    read: (name) => readFileSync(join(place.root, name), "utf8"),
    hkCalls: () =>
      existsSync(callsFile)
        ? readFileSync(callsFile, "utf8")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [],
  };
};

/** `file:line rule` for each finding. */
export const places = (findings) => findings.map(({ file, line, rule }) => `${file}:${line} ${rule}`);
