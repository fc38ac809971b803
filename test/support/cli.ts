import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Simulator } from "../../fixtures/github/index.ts";
import { onTestFinished } from "./concurrent.ts";

export const ROOT = join(import.meta.dirname, "../..");
export const TOKEN = "test-token-0123456789abcdef";

/** A folder that is removed when the test ends. */
export const scratch = () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "jouet-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
};

export const write = (path, content) => {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content));
  return path;
};

/** Resolves when the program ends. `child` is there to signal, and `output` grows while it runs. */
export const start = (program, args, { input, ...options }) => {
  const child = spawn(program, args, options);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) =>
      resolve({
        code: code ?? signal,
        ...output,
        get json() {
          return JSON.parse(output.stdout);
        },
      }),
    );
  });
  return Object.assign(ended, { child, output });
};

/**
 * A user with an empty home, the built `joue` and `jouet`, and a simulated GitHub on loopback.
 * `joue("pr-next", "1")` runs in `cwd`; a last object argument sets `env`, `cwd` or `input` for one run.
 */
export const user = async ({ clock } = {}) => {
  const home = scratch();
  const cwd = join(home, "project");
  mkdirSync(cwd);
  const sim = new Simulator({ clock });
  const url = await sim.listen();
  onTestFinished(() => sim.close());
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    JOUET_SYSTEM_DIR: join(home, "system"),
    JOUET_GITHUB_API_URL: url,
    JOUET_GITHUB_TOKEN: TOKEN,
    GIT_CONFIG_NOSYSTEM: "1",
    // Every test has a new home, where each command would otherwise be compiled and cached again.
    NODE_COMPILE_CACHE: join(ROOT, "node_modules/.cache"),
  };
  const runner =
    (program) =>
    (...words) => {
      const options = typeof words.at(-1) === "object" ? words.pop() : {};
      return start(process.execPath, [join(ROOT, `dist/${program}.cjs`), ...words], {
        cwd,
        ...options,
        env: { ...env, ...options.env },
      });
    };
  const routines = join(home, ".config/jouet/routines");
  return {
    home,
    cwd,
    env,
    sim,
    url,
    routines,
    repo: sim.repo("acme/widgets"),
    joue: runner("joue"),
    jouet: runner("jouet"),
    /** Saves one of the user's own routines. */
    save: (name, source) => write(join(routines, `${name}.luau`), source),
  };
};

/** A routine's text, from the body of its `run`. */
export const routine = (body, { capabilities = "", usage = [], examples = "{ {} }" } = {}) =>
  [
    "--- about: A routine under test",
    `--- capabilities: ${capabilities}`,
    ...usage.map((line) => `--- usage: ${line}`),
    `return { examples = ${examples}, run = function(args)`,
    body,
    "end }",
    "",
  ].join("\n");
