import { expect } from "vitest";
import { routine } from "../support/cli.ts";
import { eventually } from "../support/service.ts";

export const FILE = ".jouet/automations.toml";

export const AUTO_LAND = `
[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
report = "check"
`;

export const UNPACED = { JOUET_WRITES_PER_MINUTE: "60000" };

/** An automation whose routine has its name. */
export const entry = (name, on, more = "") => `[automation.${name}]\nroutine = "${name}"\non = [${on}]\n${more}\n`;

export const ACTING = 'args = ["--yes"]';
export const reads = (body, usage = []) => routine(body, { capabilities: "github.read", usage });
export const writes = (body, usage = []) => routine(body, { capabilities: "github.read, github.write", usage });

export const ECHO = routine("return { event = joue.event }");

/** Luau that comments on the event's PR. */
export const commentOnPr = (text) =>
  `github.request("POST", \`/repos/{joue.event.repo}/issues/{joue.event.pr}/comments\`, { body = "${text}" })`;

/** The files of a repository that has these automations and routines. */
export const filesOf = (toml, routines = {}) => ({
  [FILE]: toml,
  ...Object.fromEntries(Object.entries(routines).map(([name, source]) => [`.jouet/routines/${name}.luau`, source])),
});

export const give = (repo, toml, routines) => repo.commit({ files: filesOf(toml, routines) });

export const checkOn = (pr, name) => pr.headCommit.checks.runs.findLast((run) => run.name === name);

export const logOf = ({ output }) =>
  output.stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Waits until the service has logged the end of this many runs like `wanted`. */
export const ended = (service, count = 1, wanted = {}) =>
  eventually(() => {
    const isWanted = (line) => Object.entries(wanted).every(([key, value]) => line[key] === value);
    const found = logOf(service).filter((line) => line.msg === "run ended" && isWanted(line));
    expect(found.length, service.output.stdout).toBeGreaterThanOrEqual(count);
  });

export const ADMIN = "admin-token-0123456789";
export const WATCHED = { ...UNPACED, JOUET_ADMIN_TOKEN: ADMIN };

export const gauge = async (service, name) =>
  Number((await service.call("/metrics", { token: ADMIN })).text.match(new RegExp(`^jouet_${name} (\\d+)`, "m"))[1]);

/** Waits until every webhook has been worked off, with all that it set going. It needs the `WATCHED` settings. */
export const atRest = (service, app) =>
  eventually(async () => {
    const before = [app.deliveries.length, service.output.stdout];
    await app.settled();
    for (const name of ["inbox_deliveries", "runs_queued", "runs_working", "runs_waiting", "runs_queued"])
      expect(await gauge(service, name), `${name}\n${service.output.stdout}`).toBe(0);
    expect([app.deliveries.length, service.output.stdout]).toEqual(before);
  });

/** Waits until the service has read a repository's automation. */
export const known = ({ automation }, name) =>
  eventually(async () => expect((await automation("list")).automations.map((one) => one.name)).toContain(name));
