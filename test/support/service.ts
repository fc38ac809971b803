import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { user, write } from "./cli.ts";

/** Far above what a right test waits on a busy machine, and below the limit on a whole test. */
const PATIENCE_MS = 90_000;
const SHORTEST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

/**
 * Waits until `check` stops throwing, and gives what it returns. It pauses for as long as the last try took, so that a
 * check that starts a program leaves the processor to the work that it is waiting for.
 */
export const eventually = async (check) => {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const startedAt = performance.now();
    try {
      return await check();
    } catch (error) {
      if (startedAt > deadline) throw error;
    }
    await sleep(Math.min(Math.max(performance.now() - startedAt, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
};

/**
 * An operator with the built `jouet serve`. With `app`, a GitHub App is installed for acme and its webhooks go to the
 * service; without, the service has the user's token. `serve()` starts one on a free port, as often as a test likes.
 */
export const operator = async ({ app: hasApp = true, env: extra = {} } = {}) => {
  const me = await user();
  const app = hasApp ? me.sim.githubApp() : undefined;
  app?.install("acme");
  const appEnv = app && {
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
    WEBHOOK_SECRET: app.webhookSecret,
    JOUET_GITHUB_TOKEN: "",
  };
  Object.assign(me.env, appEnv, extra);

  const serve = async (...words) => {
    const process = me.jouet("serve", "--port", "0", ...words);
    const url = await eventually(() => {
      const [, found] = process.output.stdout.match(/listening on (http[^"]+)/) ?? [];
      if (!found) throw new Error(`the service has not started: ${process.output.stderr}`);
      return found;
    });
    app?.deliverTo(`${url}/api/github/webhooks`);
    const stop = (signal = "SIGTERM") => {
      process.child.kill(signal);
      return process;
    };
    const call = async (path, { token, body, headers, method = body === undefined ? "GET" : "POST" } = {}) => {
      const response = await fetch(url + path, {
        method,
        headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: typeof body === "object" ? JSON.stringify(body) : body,
      });
      const text = await response.text();
      const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
      return { status: response.status, headers: response.headers, text, json };
    };
    return { url, stop, call, child: process.child, output: process.output };
  };

  const automation = async (...words) => {
    const result = await me.jouet("automation", ...words, "--json");
    expect(result.json.error, result.stdout).toBeUndefined();
    return result.json;
  };
  return {
    ...me,
    app,
    serve,
    /** `jouet automation WORDS --json`, which must not fail. */
    automation,
    runs: async (...name) => (await automation("runs", ...name, "--limit", "1000")).runs,
    /** Writes the operator's automations file. */
    define: (toml) => write(join(me.home, ".config/jouet/automations.toml"), toml),
  };
};
