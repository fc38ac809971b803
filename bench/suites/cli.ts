import { join, relative } from "node:path";
import { EXIT } from "../../runtime/base/errors.ts";
import { plural } from "../../runtime/base/text/words.ts";
import { checkOut, DIST, save, type User, withUser } from "../../scripts/demo/user.ts";
import { ghByCommand, ghInFewestCalls, hasGh } from "../gh.ts";
import { answerIssues, COUNT_LABELS, reviewedPr } from "../scenes.ts";
import type { Row, Suite } from "../suite.ts";
import { BARE_NODE, node, race, ratio, type Side, speedUp } from "../timing.ts";

/** Quick commands need many rounds to steady their medians, and slow ones cannot afford them. */
const ROUNDS = { quick: 21, slow: 5, slowest: 3 };
const LATENCY_MS = 100;
const BUILT_INS = 4;
const READY = "ready_to_merge";

const joue = (...words: (string | number)[]): string => node(join(DIST, "joue.cjs"), ...words);

const saveRoutine = (user: User, name: string, body: string): string =>
  save(
    user,
    `.config/jouet/routines/${name}.luau`,
    `--- about: A routine of the user's own
--- capabilities: github.read
return { examples = { {} }, run = function()\n${body}\nend }\n`,
  );

const listing = (routines: number) => async (user: User) => {
  const own = Array.from({ length: routines - BUILT_INS }, (_, n) => `chore-${n}`);
  for (const name of own) saveRoutine(user, name, "print('done')");
  const list = { name: `\`joue --list\`, ${routines} routines`, script: joue("--list"), shows: ["pr-next", ...own] };
  const [ours, bare] = await race(user, ROUNDS.quick, [list, BARE_NODE]);
  return [ratio(ours, bare, { atMost: 1.4 })];
};

const onePr = async (user: User): Promise<Row[]> => {
  const pr = reviewedPr(user.repo, { head: "gears", sha: checkOut(user, "gears") });
  saveRoutine(user, "titles", `for _, pr in github.get("/repos/acme/widgets/pulls").body do print(pr.title) end`);
  const [byReference, byBranch, own, bare] = await race(user, ROUNDS.quick, [
    { name: "`joue pr-next`, by reference", script: joue("pr-next", pr.ref), shows: [READY] },
    { name: "`joue pr-next`, from the branch", script: joue("pr-next"), shows: [READY] },
    { name: "A user's own routine", script: joue("titles"), shows: [pr.title] },
    BARE_NODE,
  ]);
  const targets = [{ atMost: 3.5 }, { atMost: 2.7 }];
  return [ratio(byReference, bare, ...targets), ratio(byBranch, bare, ...targets), ratio(own, bare)];
};

/** With `someFail`, every fifth PR does, beginning with the first. */
const manyPrs = (prs: number, someFail: boolean) => async (user: User) => {
  for (let n = 0; n < prs; n++) reviewedPr(user.repo, { fails: someFail && n % 5 === 0 });
  const failing = someFail ? Math.ceil(prs / 5) : 0;
  const name = `${plural(prs, "PR")}, ${someFail ? `${failing} failing` : "green"}`;
  const search: Side = {
    name,
    script: joue("pr-next", "--repo", "acme/widgets", "--search", "is:open"),
    exit: someFail ? EXIT.act : EXIT.ok,
    shows: someFail ? [`${plural(prs, "PR")}: ${failing} to act on`, "1 failing: test 10"] : [`: ${prs} done`],
  };
  const [ours, bare] = await race(user, prs > 25 ? ROUNDS.slowest : ROUNDS.slow, [search, BARE_NODE]);
  const time = ratio(ours, bare);
  const requests: Row = { ...time, against: "", figure: ours.requests, unit: "", targets: [{ atMost: 1 }] };
  return prs === 25 ? [time, { ...requests, measure: `${name}: requests` }] : [time];
};

const manyChecks = (checks: number) => async (user: User) => {
  const pr = reviewedPr(user.repo, { checks, fails: true });
  const name = `${plural(checks, "check")}, the last failing`;
  const next = { name, script: joue("pr-next", pr.ref), exit: EXIT.act, shows: [`1 failing: test ${checks}\n`] };
  return [ratio(...(await race(user, ROUNDS.slow, [next, BARE_NODE])))];
};

const largeAnswer = (size: string, bytes: number) => async (user: User) => {
  const length = answerIssues(user, bytes);
  saveRoutine(user, "labels", COUNT_LABELS);
  const read = { name: `A ${size} answer, through a routine`, script: joue("labels"), shows: [`${length * 2} labels`] };
  return [ratio(...(await race(user, ROUNDS.slow, [read, BARE_NODE])))];
};

/** It only previews, so that each round has the same work to do. */
const initPreview = async (user: User): Promise<Row[]> => {
  checkOut(user, "main");
  const names = Array.from({ length: 10 }, (_, n) => `CI ${n}`);
  for (const [n, name] of names.entries()) {
    const text = `name: ${name}\non: pull_request\njobs:\n  test:\n    steps:\n${"      - run: npm test\n".repeat(20)}`;
    save(user, relative(user.home, join(user.cwd, `.github/workflows/ci-${n}.yml`)), text);
  }
  const preview = {
    name: `\`jouet init\`, ${names.length} workflows`,
    script: node(join(DIST, "jouet.cjs"), "init", "--dry-run"),
    shows: [`workflows: [jouet-wake, ${names.join(", ")}]`],
  };
  return [ratio(...(await race(user, ROUNDS.quick, [preview, BARE_NODE])))];
};

const againstGh = (prs: number) => async (user: User) => {
  const name = `${plural(prs, "PR")} at ${LATENCY_MS} ms of latency`;
  if (!(await hasGh())) return [{ kind: "skipped", measure: name, needs: "gh" } satisfies Row];
  const asked = Array.from({ length: prs }, () => reviewedPr(user.repo));
  user.sim.latencyMs = LATENCY_MS;
  const next = { name, script: joue("pr-next", ...asked.map(({ ref }) => ref)), shows: [`: ${prs} done`] };
  const fewest = ghInFewestCalls(user, asked);
  if (prs > 1) return [speedUp(...(await race(user, ROUNDS.slowest, [next, fewest])), { atLeast: 10 })];
  const [ours, ...peers] = await race(user, ROUNDS.slow, [next, ghByCommand(user, asked), fewest]);
  return peers.map((peer) => ratio(ours, peer, { atMost: 0.5 }));
};

const CASES: ((user: User) => Promise<Row[]>)[] = [
  listing(BUILT_INS),
  listing(500),
  onePr,
  initPreview,
  ...[1, 25, 1000].flatMap((prs) => [manyPrs(prs, false), manyPrs(prs, true)]),
  manyChecks(10),
  manyChecks(1000),
  largeAnswer("1 KB", 1e3),
  largeAnswer("10 MB", 1e7),
  againstGh(1),
  againstGh(20),
];

export const cli: Suite = {
  name: "cli",
  async run() {
    const rows: Row[] = [];
    for (const measure of CASES) rows.push(...(await withUser(measure)));
    return rows;
  },
};
