import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { routine } from "./cli.ts";
import { eventually, operator } from "./service.ts";

/** Luau for a comment on the event's PR that says the event's mark and `word`. */
export const say = (word) =>
  `github.request("POST", \`/repos/{joue.event.repo}/issues/{joue.event.pr}/comments\`, { body = \`{mark} ${word}\` })`;
export const READ = `github.get(\`/repos/{joue.event.repo}/labels?mark={mark}\`)`;
export const UNTIL_LABELLED = `repeat joue.sleep(0.2) until #${READ}.body > 0`;
export const WAIT = `wait.ci({ pr = tostring(joue.event.pr), repo = joue.event.repo })`;

/**
 * An operator with one automation, `job`, which runs `body` for each edit of a PR and prints the event's `mark`.
 * `edit(pr, mark)` sends such a webhook, and gives the answer's status.
 */
export const worksite = async (body, { env = {}, keys = "", rateLimit } = {}) => {
  const me = await operator({ env: { JOUET_WRITES_PER_MINUTE: "1000000", ...env }, rateLimit });
  const capabilities = "github.read, github.write";
  me.save("job", routine(`local mark = joue.event.payload.mark\n${body}\nprint(mark)`, { capabilities }));
  me.define(`[automation.job]\nroutine = "job"\nargs = ["--yes"]\non = [{ github = "pull_request.edited" }]\n${keys}`);
  me.app.muted = true;
  const history = async () => (await me.automation("runs", "job", "--limit", "10000")).runs.reverse();
  return {
    ...me,
    history,
    edit: (pr, mark = randomUUID(), more = {}) =>
      me.app.send("pull_request", me.app.payload("pull_request", "edited", pr, { mark, ...more })),
    /** The comments that GitHub was sent, in order. */
    said: () => me.sim.sent({ method: "POST", path: "/comments" }).map(({ json }) => json.body),
    /** Resolves once runs have looked at the checks of PRs `times` times, as `WAIT` does before it waits. */
    waiting: (times) =>
      eventually(() => expect(me.sim.sent({ body: "statusCheckRollup" }).length).toBeGreaterThanOrEqual(times)),
    parked: (count) =>
      eventually(async () => expect((await history()).filter(({ parked_until }) => parked_until)).toHaveLength(count)),
    /** The history, oldest first, once it holds at least `count` runs and all have ended. */
    ended: (count) =>
      eventually(async () => {
        const runs = await history();
        expect(runs.filter(({ status }) => ["queued", "running"].includes(status))).toEqual([]);
        expect(runs.length).toBeGreaterThanOrEqual(count);
        return runs;
      }),
  };
};

/** A PR whose one check is under way, so that `WAIT` waits. */
export const pendingPr = (repo) => {
  const pr = repo.openPr();
  return { pr, check: pr.check("test", "in_progress") };
};

/** The mark of a run that printed it or wrote it. */
export const markOf = ({ output, writes }) => writes?.[0].entry.match(/"body":"(\S+) /)[1] ?? output?.trim();

/** Each acknowledged mark has one run that ended well, and GitHub got each write once, and only after it was logged. */
export const expectEachOnce = (acknowledged, runs, said) => {
  const marks = runs.map(markOf);
  expect(acknowledged.filter((mark) => !marks.includes(mark))).toEqual([]);
  expect(new Set(marks).size).toBe(marks.length);
  expect(new Set(said).size).toBe(said.length);
  const journalled = new Set(
    runs.flatMap(({ writes = [] }) => writes.map(({ entry }) => entry.match(/"body":"(.*)"/)[1])),
  );
  expect(said.filter((body) => !journalled.has(body))).toEqual([]);
  for (const run of runs) {
    expect(run.status, run.reason).toBe("ok");
    expect(said).toEqual(expect.arrayContaining([`${markOf(run)} begun`, `${markOf(run)} done`]));
  }
};

export const TWO_WRITES = [READ, say("begun"), say("done")].join("\n");
