import { expect } from "vitest";
import { concurrently } from "../support/concurrent.ts";
import { worksite } from "../support/load.ts";
import { postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";

const postgres = postgresOfFile();

const TEN_WRITES_AND_THREE_WAITS = `
local function send(method, path, body)
	local answer = github.request(method, \`/repos/acme/widgets/{path}\`, body)
	assert(answer.status < 300, \`{method} {path}: {answer.status}\`)
	return answer.body
end
local head = github.prs({}).prs[1].head_oid
local comment = send("POST", "issues/1/comments", { body = "Shipping" })
send("POST", "issues/1/labels", { labels = { "shipping" } })
send("POST", "git/refs", { ref = "refs/heads/candidate", sha = head })
assert(wait.ci({}).ok)
send("PATCH", \`issues/comments/{comment.id}\`, { body = "CI passed" })
send("POST", \`statuses/{head}\`, { context = "shipped", state = "success" })
assert(wait.pr({ ["until"] = "approved" }).ok)
send("DELETE", "issues/1/labels/shipping")
assert(jouet.pr_land({}).json.result == "merged")
joue.sleep(3)
send("DELETE", "git/refs/heads/candidate")
send("POST", "issues/1/labels", { labels = { "shipped" } })
send("POST", "issues/1/comments", { body = "Shipped" })`;

const isWrite = ({ method, path }) => method !== "GET" && path.startsWith("/repos/");

/** The service is killed as GitHub gets each write, which is made and never answered, and again in each wait. */
const killAtEveryStep = async (env) => {
  const site = await worksite(TEN_WRITES_AND_THREE_WAITS, { env, keys: 'permissions = { statuses = "write" }' });
  const { sim } = site;
  const pr = site.repo.openPr();
  const job = pr.check("test", "in_progress");
  let service = await site.serve();
  const restart = async () => {
    await service.stop("SIGKILL");
    service = await site.serve();
  };
  const unmade = new Set();
  /** Each write after the first is sent by a new service, which may send it before it says that it listens. */
  const killAtWrites = async (begin, ...writes) => {
    let { child } = service;
    for (const [at, { isMade = true }] of writes.entries()) {
      sim.fault({ when: isWrite, respond: "drop", after: isMade });
      sim.before(isWrite, () => child.kill("SIGKILL"));
      if (at === 0 && begin) await begin();
      else ({ child } = site.jouet("serve", "--port", "0"));
      await eventually(() => expect(child.signalCode).toBe("SIGKILL"));
      if (!isMade) unmade.add(sim.writes.at(-1));
    }
    service = await site.serve();
  };
  const killWhileParked = async (reason) => {
    await eventually(async () =>
      expect(await site.history()).toMatchObject([{ reason, parked_until: expect.any(String) }]),
    );
    await restart();
  };
  const [made, lost] = [{}, { isMade: false }];

  await killAtWrites(() => site.edit(pr, "a"), made, lost, made, lost, made);
  site.app.muted = false;
  await killWhileParked(expect.stringContaining("1 pending"));
  await killAtWrites(() => job.finish(), made, made);
  await killWhileParked(expect.stringContaining("not approved"));
  await killAtWrites(() => pr.review("approved"), made, lost, made);
  await eventually(async () => expect(await site.history()).toMatchObject([{ reason: "asleep" }]));
  await service.stop("SIGKILL");
  await killAtWrites(undefined, made, made, lost, made);

  expect(await site.ended(1)).toMatchObject([{ status: "ok", output: "a\n" }]);
  const madeWrites = sim.writes
    .filter((write) => isWrite(write) && !unmade.has(write))
    .map(({ method, path }) => `${method} ${path.split("/").slice(4, 7).join("/")}`);
  expect(madeWrites.map((write) => write.replace(/\w{40}|(?<=comments\/)\d+/, "X"))).toEqual([
    "POST issues/1/comments",
    "POST issues/1/labels",
    "POST git/refs",
    "PATCH issues/comments/X",
    "POST statuses/X",
    "DELETE issues/1/labels",
    "PUT pulls/1/merge",
    "DELETE git/refs/heads",
    "POST issues/1/labels",
    "POST issues/1/comments",
  ]);
  expect([pr.state, pr.labels]).toEqual(["merged", ["shipped"]]);
};

concurrently("a routine of ten writes and three waits, killed at every step, makes each write once", () =>
  killAtEveryStep({}),
);

withPostgres("and so it does on Postgres, where each service takes the run over from the last", async () =>
  killAtEveryStep({ JOUET_DATABASE_URL: await (await postgres()).database(), JOUET_LEASE: "2s" }),
);
