import { stringify } from "yaml";
import { checkAutomations } from "../../engine/doctor/automations.ts";
import { ACTION_REFERENCE } from "../../runtime/base/project.ts";
import { runDoctor } from "../../runtime/doctor/doctor.ts";
import { user } from "../support/cli.ts";
import { session } from "../support/session.ts";

export const LAND_PATH = ".github/workflows/land.yml";
export const CI_PATH = ".github/workflows/ci.yml";
export const CLASSIC_TOKEN = `ghp_${"a1B2".repeat(9)}`;

export const PERMISSIONS = {
  contents: "write",
  "pull-requests": "write",
  checks: "read",
  statuses: "read",
  actions: "read",
};

export const JOB = { "runs-on": "ubuntu-latest", steps: [{ run: "npm test" }] };

export const ciWorkflow = (changes = {}) =>
  stringify({ name: "CI", on: ["pull_request", "merge_group"], jobs: { test: JOB }, ...changes });

/** A landing workflow with nothing wrong, until `inputs` or the workflow's other keys say otherwise. */
export const landWorkflow = ({ inputs = {}, ...changes } = {}) => {
  const step = { uses: ACTION_REFERENCE, with: { routine: "land", args: "--yes --label automerge", ...inputs } };
  return stringify({
    name: "land",
    on: { pull_request: { types: ["labeled"] }, workflow_run: { workflows: ["CI"], types: ["completed"] } },
    permissions: PERMISSIONS,
    jobs: { land: { "runs-on": "ubuntu-latest", steps: [step] } },
    ...changes,
  });
};

/** Gives the repository CI, a landing workflow, a required check, and a PR that passed it. */
export const makeHealthy = (repo) => {
  repo.writeFile(CI_PATH, ciWorkflow());
  repo.writeFile(LAND_PATH, landWorkflow());
  repo.protect("main", { checks: ["test"] });
  const pr = repo.openPr({ labels: ["automerge"] });
  pr.workflowRun({ workflow: "CI" }).job("test", "success");
  return pr;
};

/** Each line that is not ok, as `status name: message => fix`. */
export const problemsIn = (checks) =>
  checks.flatMap(({ status, name, message, fix }) =>
    status === "ok" ? [] : `${status} ${name}: ${message} => ${fix}`,
  );

/** Every request that is neither a GET nor a GraphQL query, whatever the simulator made of it. */
export const nonReads = (sim) =>
  sim.requests
    .filter(({ method, path, json }) => method !== "GET" && !(path === "/graphql" && /^(query|\{)/.test(json.query)))
    .map(({ method, path }) => `${method} ${path}`);

/** A user of the built CLI, with a healthy repository. */
export const healthyUser = async () => {
  const me = await user();
  me.env.JOUET_GITHUB_TOKEN = CLASSIC_TOKEN;
  me.env.GH_REPO = me.repo.fullName;
  // With no gh to ask, there is no other token to fall back on.
  me.env.PATH = me.home;
  const doctor = async (options = {}) => {
    const { code, json } = await me.jouet("doctor", "--json", options);
    return { code, checks: json.checks, problems: problemsIn(json.checks) };
  };
  return { ...me, pr: makeHealthy(me.repo), doctor };
};

/** Doctor in this process, on a repository that is empty until the test fills it. */
export const doctorSession = () => {
  const { sim, repo, host } = session();
  const doctor = async ({ token = CLASSIC_TOKEN, checkout } = {}) => {
    const { exitCode, json, text } = await runDoctor(host({ token }), {
      repo: repo.fullName,
      checkout,
      checkAutomations,
    });
    return { code: exitCode, checks: json.checks, problems: problemsIn(json.checks), text };
  };
  return { sim, repo, doctor };
};

export const healthySession = () => {
  const made = doctorSession();
  return { ...made, pr: makeHealthy(made.repo) };
};
