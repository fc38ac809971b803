import type { AddressInfo } from "node:net";
import { pino } from "pino";
import { Probot, ProbotOctokit, Server } from "probot";

// Probot's own server, as a GitHub App is usually written. It stores nothing, and answers when its handler has ended.

const { JOUET_GITHUB_API_URL: baseUrl = "", WEBHOOK_SECRET: secret } = process.env;

const simulatorOnly: typeof fetch = (url, options) =>
  String(url).startsWith(`${baseUrl}/`) && baseUrl.startsWith("http://127.0.0.1:")
    ? fetch(url, { ...options, redirect: "error" })
    : Promise.reject(new Error(`${url} is not the simulator`));

const log = pino({ level: "error" });
const server = new Server({
  host: "127.0.0.1",
  port: Number(process.argv[2]),
  log,
  request: { fetch: simulatorOnly },
  Probot: Probot.defaults({
    githubToken: "simulated-token",
    secret,
    baseUrl,
    log,
    // Only a function has the last word: Probot lays its own throttle over an object.
    Octokit: ProbotOctokit.defaults((options: object) => ({
      ...options,
      throttle: { enabled: false },
      retry: { enabled: false },
    })),
  }),
});

await server.load((app) => {
  app.on("pull_request.edited", async ({ octokit }) => {
    await octokit.graphql("{viewer{login}}");
  });
  app.on("check_run.completed", async (context) => {
    const [pr] = context.payload.check_run.pull_requests;
    await context.octokit.graphql("{viewer{login}}");
    // The checks of the burst have other names.
    if (pr && context.payload.check_run.name === "test")
      await context.octokit.rest.pulls.merge(context.repo({ pull_number: pr.number, sha: pr.head.sha }));
  });
});
console.log(`"listening on http://127.0.0.1:${((await server.start()).address() as AddressInfo).port}"`);
