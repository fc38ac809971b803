import { Simulator } from "../../fixtures/github/index.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { endpointsAt } from "../../runtime/github/api/endpoints.ts";
import { tokenChain } from "../../runtime/github/api/tokens.ts";
import { currentOf } from "../../runtime/github/event/event.ts";
import { argsOf, usageOf } from "../../runtime/primitives/command-line.ts";
import { PRIMITIVES } from "../../runtime/primitives/index.ts";
import { failedOutcome, isCatchable, perform } from "../../runtime/primitives/perform.ts";
import { findRoutine } from "../../runtime/routine/catalog.ts";
import { contextOf } from "../../runtime/routine/execute.ts";
import { parseInvocation } from "../../runtime/routine/invocation.ts";
import { plannedText, runRoutine } from "../../runtime/routine/run-routine.ts";
import { builtinSource } from "../../runtime/routine/sources/builtin.ts";
import { parseArgv } from "../../runtime/usage/argv.ts";

const REPO = "acme/widgets";

/**
 * The built-in routines and the `jouet` commands in this process, against a simulated GitHub on a simulated clock,
 * so that half an hour's wait takes no time. A last object argument sets `token`, `routines` (sources by name),
 * `interceptors`, `state`, `automation` or parts of the host for one run.
 */
export const session = () => {
  const clock = simulatedClock(Date.parse("2027-01-04T09:00:00Z"));
  const { signal } = new AbortController();
  const sim = new Simulator({ clock });

  const setupFor = (words) => {
    const {
      token = "token",
      transport = sim.transport,
      routines = {},
      interceptors,
      state,
      automation,
      ...overrides
    } = typeof words.at(-1) === "object" ? words.pop() : {};
    const [notes, lines] = [[], []];
    const note = (line) => notes.push(line);
    const credentials = tokenChain([{ name: "the test", read: () => token }], "", note);
    const github = new GitHub({
      endpoints: endpointsAt("http://127.0.0.1"),
      credentials,
      transport,
      clock,
      signal,
      note,
    });
    const host = {
      github: async () => github,
      workTree: undefined,
      current: currentOf({ repo: REPO, ...overrides.event }),
      event: undefined,
      env: {},
      clock,
      output: { print: (line) => lines.push(line), note, progress: (progress) => progress && note(progress.state) },
      signal,
      logDirectory: undefined,
      ...overrides,
    };
    const own = {
      names: () => Object.keys(routines),
      open: (name) => routines[name] && { name, read: () => routines[name], readBeside: () => undefined },
    };
    return { setup: { host, catalog: [builtinSource, own], interceptors, state, automation }, notes, lines };
  };
  const plain = (document) => JSON.parse(JSON.stringify(document));

  return {
    sim,
    clock,
    repo: sim.repo(REPO),
    host: (options = {}) => setupFor([options]).setup.host,
    pass: (seconds) => clock.sleep(seconds * 1000, signal),

    async joue(name, ...words) {
      const { setup, notes } = setupFor(words);
      const report = await runRoutine(
        setup,
        parseInvocation(await findRoutine(setup.catalog, name), words.map(String), {}),
      );
      const text = report.printed + plannedText(report.planned) + (report.error?.text ?? "");
      return { code: report.exitCode, text, json: plain(report.document), notes };
    },

    /** `jouet("wait ci", 1, "--all")`. */
    async jouet(command, ...words) {
      const { setup, notes, lines } = setupFor(words);
      const primitive = PRIMITIVES.find((candidate) => candidate.command === command);
      const run = async () =>
        perform(primitive, argsOf(primitive, parseArgv(usageOf(primitive), words.map(String), {})), contextOf(setup));
      const { exitCode, json, text } = await run().catch((error) => {
        if (!isCatchable(error)) throw error;
        return { ...failedOutcome(error), text: error.text };
      });
      return { code: exitCode, text: [...lines, text].join("\n"), json: plain(json), notes };
    },
  };
};
