import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { once } from "../../runtime/base/once.ts";
import { simulateScratch } from "../live/simulated.ts";
import { ROOT, scratch, start, write } from "./cli.ts";
import { onTestFinished } from "./concurrent.ts";

/** A public repository of an organisation, with every optional setting but a required workflow. */
const EVERYTHING = {
  defaultBranch: "main",
  isPrivate: false,
  ownedByOrganization: true,
  hasRules: true,
  admin: { login: "owner", scopes: ["repo", "workflow"] },
  second: { login: "friend", role: "write" },
  fork: { fullName: "friend/scratch", isPrivate: false },
  app: { events: ["pull_request"] },
};

export const NOTHING_OPTIONAL = { second: undefined, fork: undefined, app: undefined };

/** The suite as one file, which starts in a third of the time. Like its source, it lies two folders below the root. */
const bundledSuite = once(() => {
  const path = join(ROOT, "node_modules/.live-suite/main.mjs");
  const options = { bundle: true, platform: "node", format: "esm", packages: "external", write: false };
  const { outputFiles } = buildSync({ ...options, entryPoints: [join(ROOT, "test/live/main.ts")] });
  mkdirSync(dirname(path), { recursive: true });
  // Another worker may be running it.
  writeFileAtomic.sync(path, outputFiles[0].text);
  return path;
});

/** A simulator on loopback that plays GitHub. `live("green", { env })` runs the suite against it. */
export const scratchRepository = async (facts = {}) => {
  const { sim, repo, settings, close } = await simulateScratch("acme/scratch", { ...EVERYTHING, ...facts });
  onTestFinished(close);
  const env = {
    JOUET_LIVE_API_URL: settings.endpoints.rest,
    JOUET_LIVE_REPO: settings.repo,
    JOUET_LIVE_TOKEN: settings.token,
    JOUET_LIVE_SECOND_TOKEN: settings.secondToken,
    JOUET_LIVE_FORK: settings.fork,
    JOUET_LIVE_APP_ID: settings.app?.id.toString(),
    JOUET_LIVE_APP_KEY_FILE: settings.app && write(join(scratch(), "key.pem"), settings.app.privateKey),
    JOUET_LIVE_REQUIRED_WORKFLOW: settings.requiredWorkflow,
    JOUET_LIVE_PAUSE_MS: "0",
  };
  const live = (...words) => {
    const options = typeof words.at(-1) === "object" ? words.pop() : {};
    return start(process.execPath, [bundledSuite(), ...words], { cwd: ROOT, env: { ...env, ...options.env } });
  };
  return { sim, repo, env, live };
};

/** Runs the suite from its source, as `npm run` does. */
export const runLive = (words, env) =>
  start(process.execPath, ["--import", "tsx", "test/live/main.ts", ...words], { cwd: ROOT, env });

/** The simulator's own account of all that a clean-up should have removed. */
export const leftovers = (repo) => [
  ...[...repo.world.repos.values()]
    .flatMap(({ branches }) => [...branches.keys()])
    .filter((branch) => branch !== "main"),
  ...repo.openPrs.map(({ title }) => title),
  ...repo.allRules.map(({ branch }) => `rules of ${branch}`),
  ...repo.tags.keys(),
  ...repo.labels,
  ...repo.branch("main").tree.keys(),
];
