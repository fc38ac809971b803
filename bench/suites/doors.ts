import { join } from "node:path";
import { execa } from "execa";
import { plural } from "../../runtime/base/text/words.ts";
import { DIST, save, type User } from "../../scripts/demo/user.ts";
import { answerIssues, COUNT_LABELS, reviewedPr, runnerEnv } from "../scenes.ts";
import { type Site, withService, withSite } from "../service-rig.ts";
import { ensure, type Row, type Suite } from "../suite.ts";
import { median, node, race } from "../timing.ts";
import { connectMcp } from "./mcp.ts";

const ROUNDS = 3;

interface Work {
  name: string;
  /** Gives the body of the routine, and what it must print. */
  arrange(user: User): [body: string, shows: string];
}

const AUTOMATION = '[automation.work]\nroutine = "work"\nrepo = "acme/widgets"\non = [{ api = true }]\n';
const COUNT_READY = `local ready = 0
for _, pr in joue.call("pr-next", { "--repo", "acme/widgets", "--search", "is:open" }).prs do
  if pr.action == "ready_to_merge" then ready += 1 end
end
print(ready .. " ready")`;

const saveRoutine = (user: User, name: string, body: string): void => {
  const source = `--- about: Measured\n--- capabilities: github.read\nreturn { run = function()\n${body}\nend }\n`;
  for (const folder of [".config/jouet", "widgets/.jouet"]) save(user, `${folder}/routines/${name}.luau`, source);
};

const prs = (count: number, checks: number): Work => ({
  name: `${plural(count, "PR")} of ${checks} checks`,
  arrange({ repo }) {
    for (let n = 0; n < count; n++) reviewedPr(repo, { checks });
    return [COUNT_READY, `${count} ready`];
  },
});

const answer = (size: string, bytes: number): Work => ({
  name: `A ${size} answer`,
  arrange: (user) => [COUNT_LABELS, `${answerIssues(user, bytes) * 2} labels`],
});

const AMONG_MANY: Work = {
  name: "One of 500 routines",
  arrange(user) {
    for (let n = 1; n < 500; n++) saveRoutine(user, `chore-${n}`, "");
    return ["print('the one')", "the one"];
  },
};

const timeCalls = async (shows: string, call: () => Promise<unknown>): Promise<number> => {
  const times: number[] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const start = performance.now();
    const result = JSON.stringify(await call());
    times.push(performance.now() - start);
    ensure(result.includes(shows), `"${shows}" in ${result.slice(0, 500)}`);
  }
  return median(times.slice(1));
};

const throughMcp = async (user: User, shows: string): Promise<number> => {
  const client = await connectMcp(user);
  return timeCalls(shows, () => client.callTool({ name: "work", arguments: {} })).finally(() => client.close());
};

const throughService = async (site: Site, shows: string): Promise<number> => {
  save(site, ".config/jouet/automations.toml", AUTOMATION);
  const words = [join(DIST, "jouet.cjs"), "automation", "token", "generate", "work"];
  const { stdout: token } = await execa(process.execPath, words, { env: site.env, extendEnv: false });
  const call = { method: "POST", headers: { authorization: `Bearer ${token}` } };
  return withService(site, ({ url }) =>
    timeCalls(shows, async () => (await fetch(`${url}/routines/work/trigger?wait=60s`, call)).json()),
  );
};

const measure = async (site: Site, { name, arrange }: Work): Promise<Row> => {
  const [body, shows] = arrange(site);
  saveRoutine(site, "work", body);
  const closed = site.repo.openPr();
  closed.close();
  const env = { ...runnerEnv(site, closed), INPUT_ROUTINE: "work" };
  const [cli, action] = await race(site, ROUNDS, [
    { name: "joue", script: node(join(DIST, "joue.cjs"), "work"), shows: [shows] },
    { name: "Action", script: node(join(DIST, "action.cjs")), env, shows: [shows] },
  ]);
  const doors = { Action: action.ms, MCP: await throughMcp(site, shows), service: await throughService(site, shows) };
  return {
    kind: "measured",
    measure: name,
    ours: Object.entries(doors)
      .map(([door, ms]) => `${door} ${Math.round(ms)} ms`)
      .join(", "),
    against: `\`joue\`: ${Math.round(cli.ms)} ms`,
    figure: Math.max(...Object.values(doors)) / cli.ms,
    unit: "×",
    targets: [],
  };
};

const WORK = [
  prs(1, 10),
  prs(50, 10),
  prs(1000, 10),
  prs(1, 1000),
  answer("1 KB", 1e3),
  answer("10 MB", 1e7),
  AMONG_MANY,
];

export const doors: Suite = {
  name: "doors",
  async run() {
    const rows: Row[] = [];
    for (const work of WORK) rows.push(await withSite((site) => measure(site, work)));
    return rows;
  },
};
