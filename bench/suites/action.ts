import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { PullRequest } from "../../fixtures/github/index.ts";
import { DIST, save, type User, withUser } from "../../scripts/demo/user.ts";
import { reviewedPr } from "../scenes.ts";
import type { Row, Suite } from "../suite.ts";
import { BARE_NODE, median, node, race, ratio, runOnce, type Side } from "../timing.ts";

const ROUNDS = 21;
const MEMORY_ROUNDS = 5;

const bundleBaseline = async ({ home }: User): Promise<string> => {
  const outfile = join(home, "baseline.cjs");
  const entryPoints = [join(import.meta.dirname, "../baseline-action.ts")];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "cjs", target: "node20.19" });
  return outfile;
};

/** What the runner gives a step of a `pull_request` workflow. */
const runnerEnv = (user: User, pr: PullRequest): Record<string, string> => {
  const repo = { full_name: pr.repo.fullName, default_branch: pr.base };
  const pull_request = { number: pr.number, head: { sha: pr.sha, ref: pr.head, repo }, base: { ref: pr.base, repo } };
  const payload = { action: "synchronize", number: pr.number, pull_request, repository: repo };
  const run = pr.workflowRun({ workflow: "Next" });
  return {
    JOUET_GITHUB_API_URL: "",
    JOUET_GITHUB_TOKEN: "",
    GITHUB_ACTIONS: "true",
    GITHUB_API_URL: user.url,
    GITHUB_GRAPHQL_URL: `${user.url}/graphql`,
    GITHUB_REPOSITORY: pr.repo.fullName,
    GITHUB_EVENT_NAME: "pull_request",
    GITHUB_EVENT_PATH: save(user, "event.json", JSON.stringify(payload)),
    GITHUB_SHA: pr.sha,
    GITHUB_WORKFLOW: run.workflow.name,
    GITHUB_JOB: "next",
    GITHUB_RUN_ID: String(run.id),
    GITHUB_RUN_ATTEMPT: "1",
    GITHUB_WORKSPACE: user.cwd,
    GITHUB_OUTPUT: save(user, "outputs", ""),
    GITHUB_STEP_SUMMARY: save(user, "summary", ""),
    RUNNER_TEMP: user.home,
    INPUT_TOKEN: "simulated-token",
    INPUT_ROUTINE: "pr-next",
    "INPUT_CHECK-RUN-ID": String(run.job("next", "in_progress").id),
  };
};

/** In runs of its own, since the probe would add to the time. */
const peakMiB = async (user: User, side: Side): Promise<number> => {
  const report = join(user.home, "peak");
  const probe = `process.on("exit", () => require("node:fs").writeFileSync(process.env.PEAK, String(process.resourceUsage().maxRSS)));`;
  const env = {
    ...side.env,
    PEAK: report,
    NODE_OPTIONS: `--require=${JSON.stringify(save(user, "probe.cjs", probe))}`,
  };
  const peaks: number[] = [];
  for (let round = 0; round < MEMORY_ROUNDS; round++) {
    await runOnce(user, { ...side, env });
    peaks.push(Number(readFileSync(report, "utf8")) / 1024);
  }
  return median(peaks);
};

const measure = async (user: User): Promise<Row[]> => {
  const pr = reviewedPr(user.repo);
  const env = runnerEnv(user, pr);
  const step = {
    name: "`pr-next`, start to exit",
    script: node(join(DIST, "action.cjs")),
    env,
    shows: ["ready_to_merge"],
  };
  const baseline = { name: "The baseline action", script: node(await bundleBaseline(user)), env, shows: [pr.title] };
  const [ours, usual, bare] = await race(user, ROUNDS, [step, baseline, BARE_NODE]);
  const [ourPeak, usualPeak] = [await peakMiB(user, step), await peakMiB(user, baseline)];
  return [
    ratio(ours, usual, { atMost: 1 }, { atMost: 0.75 }),
    ratio(usual, bare),
    {
      kind: "measured",
      measure: "`pr-next`, peak memory",
      ours: `${Math.round(ourPeak)} MiB`,
      against: `${baseline.name}: ${Math.round(usualPeak)} MiB`,
      figure: ourPeak / usualPeak,
      unit: "×",
      targets: [{ atMost: 1.25 }],
    },
  ];
};

export const action: Suite = { name: "action", run: () => withUser(measure) };
