import { resolve } from "node:path";
import { simulatedClock } from "../../base/clock.ts";
import { isTable } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import { assertInside, fromRoot } from "../../base/fs/paths.ts";
import { type Current, type Outcome, workTreeOf } from "../../base/host.ts";
import { parseTime } from "../../base/text/time.ts";
import { shorten } from "../../base/text/words.ts";
import { GitHub } from "../../github/api/client.ts";
import { endpointsAt } from "../../github/api/endpoints.ts";
import type { Transport } from "../../github/api/transport.ts";
import { BATCH_SIZE } from "../../github/pr/batch.ts";
import { toBytes } from "../../workspace/edit/bytes.ts";
import { type FileOpener, openInside } from "../../workspace/edit/disk.ts";
import type { Catalog } from "../catalog.ts";
import type { RoutineHost } from "../host.ts";
import type { Interceptor } from "../interceptor.ts";
import type { RunSetup } from "../setup.ts";
import { type Fixture, fixtureKey, type RecordedResponse } from "./fixture.ts";

/** The API root that a fixture's `link` headers are written for. */
export const FIXTURE_API = "https://api.github.com";

/** A missing answer ends the example, so that `pcall` cannot turn it into a pass. */
export class MissingAnswerError extends JouetError {
  constructor(message: string) {
    super("failed", message, { fatal: true });
  }
}

const MAX_ANSWERS = 10_000;

/** Answers repeat and waits take no time, so a poll that the fixture never satisfies would spin for ever. */
const answerCounter = (): ((asked: string) => void) => {
  let count = 0;
  return (asked) => {
    if (++count > MAX_ANSWERS)
      throw new MissingAnswerError(`it still asks for ${asked} after the limit of 10,000 answers`);
  };
};

const fits = (answer: RecordedResponse, method: string, path: string, body: string): boolean =>
  (answer.method ?? "GET").toUpperCase() === method &&
  (path === answer.path || path.startsWith(`${answer.path}?`)) &&
  body.includes(answer.match ?? "");

const replayGitHub = (answers: RecordedResponse[], requests: string[]): Transport => {
  const used = new Set<RecordedResponse>();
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
      throw new MissingAnswerError(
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

type ReadAnswer = (key: string[], isSparse?: boolean) => unknown;

const answerReader = (fixture: Fixture): ReadAnswer => {
  const count = answerCounter();
  return (key, isSparse) => {
    count(key.join("."));
    if (lookUp(fixture, isSparse ? key.slice(0, -1) : key) === undefined)
      throw new MissingAnswerError(`the fixture records no answer for ${key.join(".")}`);
    return lookUp(fixture, key) ?? undefined;
  };
};

/** Each of a fixture's commands answers once. */
const replayCommands = (fixture: Fixture, requests: string[]): Interceptor => {
  const unused = [...(fixture.jouet ?? [])];
  return async ({ primitive, words }, next) => {
    if (primitive.kind !== "command") return next();
    const line = words.join(" ");
    requests.push(`jouet ${line}`);
    const at = unused.findIndex(({ command }) => line.startsWith(command));
    if (at < 0) throw new MissingAnswerError(`${primitive.name}: the fixture records no answer for \`jouet ${line}\``);
    const [answer] = unused.splice(at, 1);
    return { exitCode: answer?.exit_code ?? 0, json: answer?.json, text: "" } satisfies Outcome;
  };
};

const replayFunctions =
  (fixture: Fixture, readAnswer: ReadAnswer): Interceptor =>
  async ({ primitive, args, context, plan }, next) => {
    if (primitive.kind !== "function") return next();
    // A fixture can answer a write to GitHub. One to the work tree is only ever planned, even with `--yes`.
    if (primitive.rehearse) {
      const { result, write } = await primitive.rehearse(args as never, context);
      if (write) plan(write);
      return result;
    }
    const key = fixtureKey(primitive, args, context);
    if (!key) return next();
    const { fromList, isSparse } = primitive.fixture ?? {};
    const section = lookUp(fixture, key.slice(0, 1));
    return fromList && Array.isArray(section)
      ? fromList(section as never[], args as never, context)
      : readAnswer(key, isSparse);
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

type RealHost = Pick<RoutineHost, "clock" | "signal" | "workTree">;

const startOf = ({ now }: Fixture, real: RealHost): number =>
  typeof now === "string" ? parseTime(now) : now === undefined ? real.clock.now() : now * 1000;

/** Edits are planned on the fixture's files, or if it holds none on the real work tree's. */
const replayFiles =
  ({ fs }: Fixture, real: RealHost, readAnswer: ReadAnswer): FileOpener =>
  async (path, purpose) => {
    if (!fs) return openInside(workTreeOf(real))(path, purpose);
    const root = real.workTree?.root ?? resolve("/work-tree");
    const absolute = resolve(root, fs.cwd ?? "", path);
    assertInside(root, absolute, path, purpose);
    const text = readAnswer(["fs", "read", fromRoot(root, absolute)]) as string | undefined;
    return { real: absolute, entry: text === undefined ? "missing" : { bytes: toBytes(text) }, isLink: false };
  };

/** A run that changes nothing real. `requests` fills with a line for each request and command. */
export const replaySetup = (
  fixture: Fixture,
  real: RealHost,
  catalog: Catalog,
): { setup: RunSetup; requests: string[] } => {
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
  };
  const readAnswer = answerReader(fixture);
  const setup: RunSetup = {
    host,
    catalog,
    interceptors: [replayCommands(fixture, requests), replayFunctions(fixture, readAnswer)],
    state: { load: async () => fixture.state, save: async () => {} },
    openFile: replayFiles(fixture, real, readAnswer),
  };
  return { setup, requests };
};
