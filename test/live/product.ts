import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import type { Target } from "./target.ts";

const DIST = join(import.meta.dirname, "../../dist");
const TIMEOUT_MS = 180_000;
const NETWORK_VARIABLE = /^((https?|all|no)_proxy|node_extra_ca_certs)$/i;

/** Runs a built program with `--json`. It has an empty home and no `gh`, so it can find no token but this one. */
export const runProduct = async <Document>(
  target: Target,
  token: string,
  [program, ...args]: string[],
): Promise<{ exitCode: number | null; json: Document }> => {
  const home = await mkdtemp(join(tmpdir(), "jouet-live-"));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name))),
    PATH: home,
    HOME: home,
    JOUET_SYSTEM_DIR: home,
    JOUET_GITHUB_API_URL: target.settings.endpoints.rest,
    JOUET_GITHUB_TOKEN: token,
  };
  const words = [join(DIST, `${program}.cjs`), ...args, "--json"];
  const options = { cwd: home, env, extendEnv: false, stdin: "ignore", reject: false, timeout: TIMEOUT_MS } as const;
  const { exitCode, stdout, stderr } = await target.pacer
    .write(target.signal, () => execa(process.execPath, words, { ...options, cancelSignal: target.signal }))
    .finally(() => rm(home, { recursive: true }));
  target.signal.throwIfAborted();
  if (!stdout.startsWith("{")) throw new Error(`${program} printed no JSON: ${stderr || "it ran out of time"}`);
  return { exitCode: exitCode ?? null, json: JSON.parse(stdout) };
};
