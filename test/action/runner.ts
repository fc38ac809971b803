import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { Simulator } from "../../fixtures/github/index.ts";
import { ROOT, scratch, start, TOKEN, write } from "../support/cli.ts";

export const METADATA = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" },
    encoding: "utf8",
    stdio: "pipe",
  }).trim();

export const commitAll = (folder) => {
  git(folder, "init", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--allow-empty", "--message=Start");
  return git(folder, "rev-parse", "HEAD");
};

export const sampleProject = (name, folder) =>
  cpSync(join(ROOT, "fixtures/projects", name), folder, { recursive: true });

/** Reads a log as the runner does: `::name::` at a line's start, `##[name]` anywhere, and neither while they are stopped. */
const readLog = (text) => {
  const [commands, lines] = [[], []];
  let resume = "";
  for (const line of text.split(/\r\n|\r|\n/)) {
    const [, name, properties = "", data = ""] =
      line.match(/^\s*::(\S+?)(?: (.*?))?::(.*)$/s) ?? line.match(/##\[([^\]\s]+)(?: ([^\]]*))?\](.*)$/s) ?? [];
    if (resume && name === resume) resume = "";
    else if (resume || !name) lines.push(line);
    else if (name === "stop-commands") resume = data;
    else {
      const pairs = properties
        .split(",")
        .flatMap((pair) => (pair ? [pair.split(/=(.*)/, 2).map(decodeURIComponent)] : []));
      commands.push({ name, message: decodeURIComponent(data), ...Object.fromEntries(pairs) });
    }
  }
  if (resume) throw new Error("the step left workflow commands stopped");
  return { commands, log: lines.join("\n") };
};

const readOutputs = (text) => {
  const outputs = {};
  const rest = text.replace(/([\w-]+)<<(\S+)\n([\s\S]*?)\n\2\n/g, (_all, name, _delimiter, value) => {
    outputs[name] = value;
    return "";
  });
  if (rest !== "") throw new Error(`the runner cannot read this output: ${rest}`);
  return outputs;
};

export const pullRequest = (pr, name = "pull_request") => ({
  name,
  payload: { action: "synchronize", pull_request: { number: pr.number } },
});

export const commented = (pr, login, action = "created") => ({
  name: "issue_comment",
  payload: {
    action,
    issue: { number: pr.number, pull_request: {} },
    // A later second than anything that the test has pushed.
    comment: { body: "/land", user: { login }, created_at: new Date(Date.now() + 2000).toISOString() },
  },
});

/** What `repo.openPr` takes for an update of this type by Dependabot. */
export const dependabotUpdate = (type) => ({
  author: "dependabot[bot]",
  head: `dependabot/npm_and_yarn/gears-${type}`,
  message: `Bump gears\n\n---\nupdated-dependencies:\n- dependency-name: gears\n  update-type: version-update:semver-${type}`,
  signedByGitHub: true,
});

export const SCHEDULE = { name: "schedule", payload: { schedule: "0 3 * * *" } };

/**
 * A runner with an empty workspace, and a simulated GitHub on loopback.
 * `step(event, inputs, { job, env })` runs the built Action; `job` is the simulator's check run for the job that it is in.
 */
export const runner = async () => {
  const home = scratch();
  const workspace = join(home, "workspace");
  mkdirSync(workspace);
  const sim = new Simulator();
  const url = await sim.listen();
  onTestFinished(() => sim.close());
  sim.token(TOKEN, { kind: "installation" });
  const repo = sim.repo("acme/widgets");

  const step = (event, inputs = {}, { job, env } = {}) => {
    const temp = scratch();
    const run = job?.suite.workflowRun;
    const defaults = Object.entries(METADATA.inputs).map(([name, input]) => [name, input.default]);
    const given = { ...Object.fromEntries(defaults), token: TOKEN, "check-run-id": job?.id ?? 1, ...inputs };
    const payload = { repository: { id: repo.id, full_name: repo.fullName }, ...event.payload };
    const [outputs, summary] = ["outputs", "summary"].map((name) => write(join(temp, name), ""));
    const started = start(process.execPath, [join(ROOT, METADATA.runs.main)], {
      cwd: workspace,
      env: {
        PATH: process.env.PATH,
        HOME: home,
        CI: "true",
        npm_config_update_notifier: "false",
        GITHUB_ACTIONS: "true",
        GITHUB_API_URL: url,
        GITHUB_GRAPHQL_URL: `${url}/graphql`,
        GITHUB_REPOSITORY: repo.fullName,
        GITHUB_EVENT_NAME: event.name,
        GITHUB_EVENT_PATH: write(join(temp, "event.json"), payload),
        GITHUB_SHA: repo.branch("main").sha,
        GITHUB_WORKSPACE: workspace,
        GITHUB_WORKFLOW: run?.workflow.name ?? "Chores",
        GITHUB_JOB: "job-key",
        GITHUB_RUN_ID: `${run?.id ?? 1}`,
        GITHUB_RUN_ATTEMPT: `${run?.attempt ?? 1}`,
        GITHUB_OUTPUT: outputs,
        GITHUB_STEP_SUMMARY: summary,
        RUNNER_NAME: job?.runnerName ?? "runner",
        RUNNER_TEMP: temp,
        ...Object.fromEntries(
          Object.entries(given).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, `${value}`]),
        ),
        ...env,
      },
    });
    const ended = started.then(({ code, stdout, stderr }) => {
      if (stderr) throw new Error(`nothing guards standard error, and the step wrote to it: ${stderr}`);
      const read = (path) => readFileSync(path, "utf8");
      return { code, stdout, ...readLog(stdout), outputs: readOutputs(read(outputs)), summary: read(summary) };
    });
    return Object.assign(ended, { child: started.child, output: started.output });
  };

  return {
    sim,
    url,
    repo,
    workspace,
    step,
    greenPr(options) {
      const pr = repo.openPr(options);
      pr.check("test");
      return pr;
    },
    /** Puts one of the repository's routines on a branch. */
    publish: (name, source, options) => repo.writeFile(`.jouet/routines/${name}.luau`, source, options),
  };
};

export const ownJob = (pr, name = "land", options = {}) =>
  pr.workflowRun({ workflow: "Land", ...options }).job(name, "in_progress");

export const LAND = { routine: "land", args: "--yes" };
