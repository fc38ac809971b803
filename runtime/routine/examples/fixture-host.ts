import { resolve } from "node:path";
import { simulatedClock } from "../../base/clock.ts";
import { isTable } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import type { Current, Tape } from "../../base/host.ts";
import { parseTime } from "../../base/text/time.ts";
import { shorten } from "../../base/text/words.ts";
import { GitHub } from "../../github/api/client.ts";
import { endpointsAt } from "../../github/api/endpoints.ts";
import type { Transport } from "../../github/api/transport.ts";
import { BATCH_SIZE } from "../../github/pr/batch.ts";
import type { RoutineHost } from "../host.ts";
import type { Fixture, GitHubAnswer } from "./fixture.ts";

/** The API root that a fixture's `link` headers are written for. */
export const FIXTURE_API = "https://api.github.com";

/** A missing answer ends the example, so that `pcall` cannot turn it into a pass. */
export class Unanswered extends JouetError {
  constructor(message: string) {
    super("failed", message, { fatal: true });
  }
}

const MAX_ANSWERS = 10_000;

/** Answers repeat and waits take no time, so a poll that the fixture never satisfies would spin for ever. */
const answerCounter = (): ((asked: string) => void) => {
  let count = 0;
  return (asked) => {
    if (++count > MAX_ANSWERS) throw new Unanswered(`it still asks for ${asked} after the limit of 10,000 answers`);
  };
};

const fits = (answer: GitHubAnswer, method: string, path: string, body: string): boolean =>
  (answer.method ?? "GET").toUpperCase() === method &&
  (path === answer.path || path.startsWith(`${answer.path}?`)) &&
  body.includes(answer.match ?? "");

const replayGitHub = (answers: GitHubAnswer[], requests: string[]): Transport => {
  const used = new Set<GitHubAnswer>();
  const count = answerCounter();
  return async ({ method, url, body = "" }) => {
    const path = url.replace(FIXTURE_API, "");
    requests.push(`${method} ${path} ${body}`.trimEnd());
    count(`${method} ${path}`);
    const fitting = answers.filter((answer) => fits(answer, method, path, body));
    // The last one answers again, so that a poll can repeat.
    const answer = fitting.find((candidate) => !used.has(candidate)) ?? fitting.at(-1);
    if (!answer) {
      const variables = body.match(/"variables":.*(?=}$)/)?.[0];
      throw new Unanswered(
        `the fixture records no response for ${method} ${path}${variables ? ` with ${shorten(variables, 200)}` : ""}`,
      );
    }
    used.add(answer);
    return {
      status: answer.status ?? 200,
      headers: Object.fromEntries(
        Object.entries(answer.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
      ),
      body: typeof answer.body === "string" ? answer.body : (JSON.stringify(answer.body) ?? ""),
    };
  };
};

const lookUp = (fixture: Fixture, key: string[]): unknown =>
  key.reduce<unknown>(
    (table, name) => (isTable(table) && Object.hasOwn(table, name) ? table[name] : undefined),
    fixture,
  );

const replayTape = (fixture: Fixture, requests: string[]): Tape => {
  const commands = [...(fixture.jouet ?? [])];
  const count = answerCounter();
  return {
    async answer<T>(key: string[]): Promise<T> {
      count(key.join("."));
      const value = lookUp(fixture, key);
      // `git.rev` maps the names that exist: any other is simply nil.
      const isKnownAbsent = key[1] === "rev" && lookUp(fixture, key.slice(0, 2)) !== undefined;
      if (value === undefined && !isKnownAbsent)
        throw new Unanswered(`the fixture records no answer for ${key.join(".")}`);
      return (value ?? undefined) as T;
    },
    async command(primitive, words) {
      const line = words.join(" ");
      requests.push(`jouet ${line}`);
      const at = commands.findIndex(({ command }) => line.startsWith(command));
      if (at < 0) throw new Unanswered(`${primitive}: the fixture records no answer for \`jouet ${line}\``);
      const [answer] = commands.splice(at, 1);
      return { exitCode: answer?.exit_code ?? 0, json: answer?.json, text: "" };
    },
  };
};

const replayCurrent = ({ git, event }: Fixture): Current => ({
  repo: async () => event?.repo ?? git?.repo?.repo,
  async pr() {
    const number = event ? event.pr : git?.pr;
    if (number) return { kind: "number", number };
    const branch = event ? undefined : git?.state?.branch;
    return branch ? { kind: "branch", branch } : undefined;
  },
  headRepos: async () => git?.head_repos ?? [],
});

type Real = Pick<RoutineHost, "clock" | "signal" | "workTree">;

const startOf = ({ now }: Fixture, real: Real): number =>
  typeof now === "string" ? parseTime(now) : now === undefined ? real.clock.now() : now * 1000;

const exampleFiles = ({ fs }: Fixture, { workTree }: Real): NonNullable<RoutineHost["example"]> => {
  if (!fs) return { hasFiles: false, workTree };
  const root = workTree?.root ?? resolve("/work-tree");
  return { hasFiles: true, workTree: { root, cwd: resolve(root, fs.cwd ?? "") } };
};

/** A host that changes nothing real. `requests` fills with a line for each request and command. */
export const fixtureHost = (fixture: Fixture, real: Real): { host: RoutineHost; requests: string[] } => {
  const requests: string[] = [];
  const clock = simulatedClock(startOf(fixture, real));
  const ignore = (): void => {};
  const github = new GitHub({
    endpoints: endpointsAt(FIXTURE_API),
    credentials: {
      token: async () => "joue-test",
      rejected: () => Promise.reject(new JouetError("remote", "GitHub rejected the token")),
    },
    transport: replayGitHub(fixture.github ?? [], requests),
    clock,
    signal: real.signal,
    note: ignore,
  });
  // A fixture may have been recorded when 50 named PRs shared a request, and it holds no answer to fewer.
  if (fixture.github?.some(({ match }) => /"[nb]25":/.test(match ?? ""))) github.memory.set(BATCH_SIZE, 50);
  const host: RoutineHost = {
    github: async () => github,
    workTree: undefined,
    current: replayCurrent(fixture),
    event: fixture.event,
    env: {},
    clock,
    output: { print: ignore, note: ignore, progress: ignore },
    signal: real.signal,
    logDirectory: undefined,
    state: { load: async () => fixture.state, save: async () => {} },
    tape: replayTape(fixture, requests),
    example: exampleFiles(fixture, real),
    ledger: Array.isArray(fixture.ledger) ? fixture.ledger : undefined,
  };
  return { host, requests };
};
