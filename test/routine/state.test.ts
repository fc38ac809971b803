import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { author, COMMENTS, WRITE } from "./setup.ts";

const COUNT = "local count = (joue.state.get().count or 0) + 1 joue.state.set({ count = count }) print(count)";

test("state is kept between runs, for each work tree", async () => {
  const { run } = await author();
  await run(COUNT);
  expect((await run(`joue.stop() ${COUNT}`)).stdout).toBe("2\n");
  expect((await run(COUNT, {}, { cwd: scratch() })).stdout).toBe("1\n");
});

test("a run that fails or only previews leaves the state as it was", async () => {
  const { run, repo } = await author();
  repo.openPr();
  const writing = `${COUNT} github.request("POST", "${COMMENTS}", { body = "Hello" })`;
  await run(`${COUNT} error("no")`);
  await run(writing, WRITE);
  await run(COUNT, WRITE, "--dry-run");
  expect((await run(writing, WRITE, "--yes")).stdout).toBe("1\n");
  expect((await run(COUNT)).stdout).toBe("2\n");
});

test("what is too large or no table is refused, and the old state stays", async () => {
  const { run, evaluate } = await author();
  await run(COUNT);
  const tried = await evaluate([
    'joue.state.set({ text = ("x"):rep(65536) })',
    "joue.state.set(1)",
    "joue.state.get()",
  ]);
  expect(tried).toEqual([
    { raised: expect.stringContaining("the limit is 64 KiB") },
    { raised: expect.stringContaining("a table") },
    { count: 1 },
  ]);
});

test("an example starts from its fixture's state, and never touches the real one", async () => {
  const { run, joue } = await author();
  const header = { examples: '{ { fixture = { state = { count = 41 } }, output = "42" }, { output = "1" } }' };
  await run(COUNT, header);
  expect((await joue("test", "mine")).stdout).toContain("2 examples, all passed");
  expect((await run(COUNT, header)).stdout).toBe("2\n");
});
