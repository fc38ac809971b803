import { parseArgs } from "node:util";
import { pino } from "pino";
import { listRuns } from "../../engine/admin/history.ts";
import { createEngine, openStore } from "../../engine/index.ts";
import { once } from "../../runtime/base/once.ts";
import { listen } from "../../service/http/listen.ts";
import { createApp } from "../../service/routes.ts";
import { readServiceSettings } from "../../service/settings/settings.ts";
import { movableClock } from "./clock.ts";
import { onTestFinished } from "./concurrent.ts";
import { callerOf, operator } from "./service.ts";

const LIST = { type: "string", multiple: true };

const flagsOf = (args) => {
  const { values } = parseArgs({ args, options: { owner: LIST, allow: LIST, "allow-host": LIST } });
  return { port: 0, owner: values.owner, allow: values.allow, allow_host: values["allow-host"] };
};

const WEB_GLOBALS = { Request, Response };

/** Hono's server replaces two globals, which the other tests of this process must not inherit. */
const listenInProcess = (app, settings) => {
  const listening = listen(app, settings);
  for (const [name, value] of Object.entries(WEB_GLOBALS)) Object.defineProperty(globalThis, name, { value });
  return listening;
};

/** What `jouet serve` puts together: a store, an engine and the HTTP routes. `output.stdout` is its log. */
const startService = async (settings, clock) => {
  const output = { stdout: "" };
  const log = pino({ level: settings.logLevel, base: null }, { write: (line) => (output.stdout += line) });
  const store = await openStore(settings.env, clock, (message) => log.error(message));
  const engine = await createEngine({ settings, store, log, clock });
  const stopping = new AbortController();
  const listener = await listenInProcess(createApp(engine, settings, stopping.signal), settings);
  engine.start();

  const stop = once(async () => {
    stopping.abort();
    await Promise.all([listener.close(), engine.drain()]);
    await engine.stop();
    await store.close();
  });
  onTestFinished(() => {
    settings.drainMs = 0;
    return stop();
  });
  return {
    engine,
    store,
    output,
    url: listener.url,
    call: callerOf(listener.url),
    isRunning: () => !stopping.signal.aborted,
    stop(signal) {
      if (signal) throw new Error("only a service from serveProcess() can be sent a signal");
      return stop();
    },
  };
};

/**
 * An `operator` whose `serve()` runs the service in the test's own process, at a fraction of the cost, on a clock that
 * the simulator shares and the test can move. The clock says `start`, or the real time. Commands are still the built
 * programs, on the system's clock, and `serveProcess()` is the built `jouet serve`.
 */
export const inProcessOperator = async ({ start, ...options } = {}) => {
  const clock = movableClock(start);
  const me = await operator({ ...options, clock });
  let service: Awaited<ReturnType<typeof startService>> | undefined;
  return {
    ...me,
    clock,
    serveProcess: me.serve,
    async serve(...words) {
      service = await startService(readServiceSettings({ ...me.env }, flagsOf(words)), clock);
      me.app?.deliverTo(`${service.url}/api/github/webhooks`);
      return service;
    },
    /** The history, as `jouet automation runs --json` prints it. */
    async runs(name) {
      if (!service?.isRunning()) return name ? me.runs(name) : me.runs();
      const { json } = await listRuns(service.store, me.env, name, 1000);
      return JSON.parse(JSON.stringify(json.runs));
    },
    /** The automations, as `jouet automation list --json` prints them. */
    async automations() {
      if (!service?.isRunning()) return me.automations();
      return JSON.parse(JSON.stringify(await service.engine.automations.list()));
    },
  };
};
