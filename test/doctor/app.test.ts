import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { APP_EVENTS as EVENTS, APP_PERMISSIONS as PERMISSIONS } from "../../service/setup/manifest.ts";
import { write } from "../support/cli.ts";
import { healthyUser, nonReads } from "./setup.ts";

/** Stands where the service would, and answers each delivery with `status`. */
const webhookListener = async () => {
  const listener = { status: 202, url: "" };
  const server = createServer((request, response) =>
    request.resume().on("end", () => response.writeHead(listener.status).end()),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  listener.url = `http://127.0.0.1:${server.address().port}/api/github/webhooks`;
  return listener;
};

/** A user on the service's machine. The App is installed unless `installation` is null. */
const operator = async ({ installation = {}, ...options } = {}) => {
  const me = await healthyUser();
  const app = me.sim.githubApp({ permissions: PERMISSIONS, events: EVENTS, ...options });
  if (installation) app.install("acme", installation);
  const saved = write(join(me.home, ".config/jouet/app.json"), {
    id: app.id,
    pem: app.privateKey,
    webhook_secret: app.webhookSecret,
  });
  const listener = await webhookListener();
  app.deliverTo(listener.url);
  const deliver = (status) => {
    listener.status = status;
    return app.send("push", {});
  };
  await deliver(202);
  return { ...me, app, saved, deliver };
};

test("a healthy App passes, read with its JWT alone", async () => {
  const { doctor, sim, app } = await operator();
  const { code, checks, problems } = await doctor();
  expect([code, problems, nonReads(sim), app.tokens]).toEqual([0, [], [], []]);
  expect(checks.slice(-3).map(({ name }) => name)).toEqual(["app", "installation", "deliveries"]);
});

test("with no person's token, the repository is read with one of the App's that can only read", async () => {
  const { doctor, sim, app, env, repo } = await operator();
  delete env.JOUET_GITHUB_TOKEN;
  repo.private = true;
  const { code, checks, problems } = await doctor();
  expect([code, problems, checks[0].message]).toEqual([
    0,
    [],
    expect.stringContaining("installation token as jouet[bot]"),
  ]);
  expect(nonReads(sim)).toEqual([expect.stringMatching(/^POST \/app\/installations\/\d+\/access_tokens$/)]);
  expect(new Set(Object.values(app.tokens[0].permissions))).toEqual(new Set(["read"]));
});

test.each([
  [
    "is not installed",
    { installation: null },
    1,
    /^failure installation: the App jouet is not installed on acme\/widgets => install it at .*\/apps\/jouet\/installations\/new/,
  ],
  [
    "is installed on other repositories",
    { installation: { repos: ["gears"] } },
    1,
    /^failure installation: .* not installed/,
  ],
  [
    "cannot merge",
    { permissions: { ...PERMISSIONS, contents: "read" } },
    1,
    /^failure app: the App jouet lacks `contents: write` => add that/,
  ],
  [
    "lacks only what landing can do without",
    { permissions: { ...PERMISSIONS, actions: "read" } },
    0,
    /^warning app: the App jouet lacks `actions: write`/,
  ],
  [
    "has permissions that the installation has not accepted",
    { installation: { permissions: { ...PERMISSIONS, pull_requests: "read" } } },
    1,
    /^failure installation: the installation on acme\/widgets lacks `pull-requests: write` => accept the App's new permissions/,
  ],
  [
    "does not hear of checks",
    { events: EVENTS.filter((event) => event !== "check_run") },
    1,
    /^failure app: the App does not subscribe to `check_run` => tick/,
  ],
  ["has no webhook", { events: [] }, 0, /^warning app: the App subscribes to no event/],
  [
    "belongs to another owner",
    { owner: "other" },
    0,
    /^warning installation: .* of other, and not of acme => add acme to JOUET_OWNERS/,
  ],
])("an App that %s", async (_name, options, code, line) => {
  const { doctor, sim } = await operator(options);
  expect(await doctor()).toMatchObject({ code, problems: [expect.stringMatching(line)] });
  expect(nonReads(sim)).toEqual([]);
});

test("failed deliveries are a failure while they last, and a warning afterwards; none is sent again", async () => {
  const { doctor, deliver, app } = await operator();
  await deliver(401);
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(
      /^failure deliveries: 1 of 2 recent deliveries failed, .*401" => give the service the App's webhook secret/,
    ),
  ]);
  await deliver(404);
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure deliveries: 2 of 3 .* => set the App's webhook URL/),
  ]);
  await deliver(202);
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^warning deliveries: 2 of 4 .*later ones were accepted/),
  ]);
  expect(app.deliveries).toHaveLength(4);
});

test("credentials that do not work are one failure, which shows no key", async () => {
  const { doctor, saved, app } = await operator();
  write(saved, { id: app.id + 1, pem: app.privateKey });
  expect((await doctor()).problems).toEqual([
    expect.stringMatching(/^failure app: GitHub rejected the App's key => check APP_ID/),
  ]);
  write(saved, { id: app.id, pem: app.privateKey });
  expect((await doctor()).problems).toEqual([expect.stringMatching(/^failure app: there is no webhook secret here/)]);
  const damaged = app.privateKey.slice(0, 300);
  write(saved, { id: app.id, pem: damaged });
  for (const env of [{}, { APP_ID: "1", PRIVATE_KEY: damaged }]) {
    const { code, problems } = await doctor({ env });
    expect([code, problems]).toEqual([1, [expect.stringMatching(/^failure app: /)]]);
    expect(problems[0]).not.toContain(damaged.slice(40, 80));
  }
});
