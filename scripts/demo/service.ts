import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { EXIT } from "../../runtime/base/errors.ts";
import { type Chapter, ensure, say, show, showCommand } from "./show.ts";
import { DIST, type User } from "./user.ts";

const AUTOMATIONS = `[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
report = "check"`;
const CHECK = "jouet / auto-land";
const PATIENCE_MS = 20_000;

const until = async (isTrue: () => unknown, expectation: string): Promise<void> => {
  for (const deadline = Date.now() + PATIENCE_MS; !isTrue(); await setTimeout(25))
    ensure(Date.now() < deadline, expectation);
};

/** Runs `use` while the built service is up, with its address and its log so far. */
const withService = async (
  { cwd, env }: User,
  use: (url: string, log: () => string) => Promise<void>,
): Promise<void> => {
  const words = ["serve", "--port", "0"];
  showCommand(`jouet ${words.join(" ")} &`);
  const service = execa(process.execPath, [join(DIST, "jouet.cjs"), ...words], {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
    stderr: "inherit",
    reject: false,
  });
  let log = "";
  service.stdout.on("data", (chunk) => {
    log += chunk;
  });
  try {
    const url = (): string => log.match(/listening on (http[^"]+)/)?.[1] ?? "";
    await until(url, "the service to start");
    console.log(`listening on ${url()}`);
    await use(url(), () => log);
  } finally {
    service.kill();
    await service;
  }
};

const play = async (user: User): Promise<void> => {
  const { sim, repo } = user;
  const app = sim.githubApp();
  app.install("acme");
  Object.assign(user.env, { APP_ID: String(app.id), PRIVATE_KEY: app.privateKey, WEBHOOK_SECRET: app.webhookSecret });

  await say("acme/widgets has this in .jouet/automations.toml, on its default branch.");
  repo.protect("main", { checks: ["test"] }).writeFile(".jouet/automations.toml", AUTOMATIONS);
  console.log(AUTOMATIONS);

  await say("The service starts, as a GitHub App that is installed there.");
  await withService(user, async (url, log) => {
    app.deliverTo(`${url}/api/github/webhooks`);
    const pr = repo.openPr({ number: 8, title: "Add springs" });
    const job = pr.workflowRun({ workflow: "CI" }).job("test", "in_progress");
    const showCheck = async (start: string): Promise<void> => {
      const title = (): string | undefined =>
        pr.headCommit.checks.runs.findLast(({ name }) => name === CHECK)?.output?.title;
      await until(() => title()?.startsWith(start), `the check to say "${start}"`);
      console.log(`${CHECK}: ${title()}`);
    };

    await say("A webhook with the wrong signature is turned away.");
    const status = await app.send("pull_request", app.payload("pull_request", "labeled", pr), { secret: "a guess" });
    console.log(`POST /api/github/webhooks: ${status}`);
    ensure(status === 401, "a wrong signature to get 401");

    await say(`A maintainer labels ${pr.ref} automerge while CI runs. A check on the PR says what it waits for.`);
    pr.label("automerge");
    await showCheck("1 of 1 checks pending");
    ensure(sim.merges.length === 0, "no merge while CI runs");

    await say("CI passes, and its webhook wakes the waiting run.");
    job.finish("success");
    await showCheck("Merged");
    ensure(sim.merges.length === 1 && sim.merges[0]?.sha === pr.sha, "one merge, of the head that was judged");

    await say("Every run is in the history.");
    await until(() => log().includes('"status":"ok"'), "the run to end");
    await show(user, { run: ["jouet", "automation", "runs"], exit: EXIT.ok, shows: [`merged ${pr.ref}`] });
  });
};

export const service: Chapter = { title: "The service lands a labelled pull request", play };
