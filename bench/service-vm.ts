import { setImmediate } from "node:timers/promises";
import { httpTransport } from "../runtime/github/api/http-transport.ts";
import type { Bridge } from "../runtime/luau/program.ts";
import { runLuau } from "../runtime/luau/vm.ts";

// The VM with nothing around it: no listener, store, thread or token. It prints one figure as JSON.

const [mode, count, answerer] = process.argv.slice(2);
const asks = answerer === "simulator";
const AT_ONCE = 16;
const WARM_UP = 300;

const program = {
  chunk: { name: "query.luau", source: "return { run = function() print(github.graphql().data.viewer.login) end }" },
  entry: { call: "run", args: [] },
  constants: {},
  functions: [
    { name: "github.graphql", refills: true },
    { name: "print", refills: false },
  ],
  helpers: "joue",
};

const atOnce = async (): Promise<unknown[]> => [{ data: { viewer: { login: "maintainer" } } }];

const fromSimulator = async (): Promise<unknown[]> => {
  const { body } = await httpTransport(
    {
      method: "POST",
      url: `${process.env.JOUET_GITHUB_API_URL}/graphql`,
      headers: { authorization: "bearer simulated-token", "user-agent": "benchmark" },
      body: '{"query":"{viewer{login}}"}',
    },
    new AbortController().signal,
  );
  return [JSON.parse(body)];
};

const runOnce = (primitive: () => Promise<unknown[]>): Promise<unknown> => {
  const call: Bridge["call"] = (name) => (name === "print" ? [] : primitive());
  return runLuau(program, { call, signal: new AbortController().signal });
};

const runMany = async (runs: number): Promise<void> => {
  let left = runs;
  const loop = async (): Promise<void> => {
    while (left-- > 0) await runOnce(asks ? fromSimulator : atOnce);
  };
  await Promise.all(Array.from({ length: asks ? AT_ONCE : 1 }, loop));
};

const FIGURES: Record<string, (runs: number) => Promise<unknown>> = {
  async rate(runs) {
    await runMany(WARM_UP);
    const start = performance.now();
    await runMany(runs);
    return (runs * 1000) / (performance.now() - start);
  },
  async waiting(runs) {
    const answers: ((values: Promise<unknown[]>) => void)[] = [];
    const all = Array.from({ length: runs }, () => runOnce(() => new Promise((answer) => answers.push(answer))));
    while (answers.length < runs) await setImmediate();
    const bytes = process.memoryUsage.rss();
    for (const answer of answers) answer(atOnce());
    await Promise.all(all);
    return bytes;
  },
  async memory(runs) {
    const samples: number[] = [];
    for (let done = 0; done < runs; done += 1000) samples.push(await runMany(1000).then(process.memoryUsage.rss));
    return samples;
  },
};

console.log(JSON.stringify(await FIGURES[mode ?? ""]?.(Number(count))));
