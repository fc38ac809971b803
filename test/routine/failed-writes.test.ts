import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runner, SCHEDULE } from "../action/runner.ts";
import { connect } from "../mcp/agent.ts";
import { routine, write } from "../support/cli.ts";
import { onTestFinished } from "../support/concurrent.ts";
import { operator } from "../support/service.ts";
import { session } from "../support/session.ts";
import { author, COMMENTS, WRITE } from "./setup.ts";

const POST = `github.request("POST", "${COMMENTS}", { body = "Hi" })`;
const REFUSAL = { status: 403, body: { message: "Not for you" } };
const FAILED = `a write failed: POST ${COMMENTS}: GitHub returned 403: Not for you`;
const RESOLVE = 'jouet.pr_resolve({ 11, "acme/widgets#1" })';
const LAND = 'jouet.pr_land({ "acme/widgets#1" })';
const CALL_LAND = 'joue.call("land", { "acme/widgets#1", "--yes" })';

/** Runs `body` with --yes against a GitHub that refuses every write. It can call `inner`. */
const run = async (body, { respond = REFUSAL, inner = "", check = "success", host = {} } = {}) => {
  const me = session();
  const pr = me.repo.openPr();
  pr.check("test", check);
  if (body.includes("{ 11,")) pr.thread({ id: 11 });
  await me.pass(3600);
  me.sim.fault({ when: ({ write }) => write, times: 99, respond });
  const routines = { mine: routine(body, WRITE), inner: routine(inner, WRITE) };
  return me.joue("mine", "--yes", { routines, ...host });
};

describe("a failed write that the routine does not look at fails the run", () => {
  test.each([
    POST,
    `print(${POST}.body.id, ${POST}.dry_run, ${POST}.etag)`,
    `if ${POST}.body.errors then return end`,
    `pcall(function() ${POST} end)`,
    `return ${POST}`,
    `print(joue.encode("json", table.clone(${POST})))`,
    `${POST} return nil, joue.exit.act`,
    `${POST} return nil, joue.exit.waiting`,
    `${POST} print(${POST}.status)`,
    `local answer = ${POST} answer.status = 200 print(answer.status)`,
  ])("%s", async (body) => {
    const { code, text, json } = await run(body);
    expect([code, text, json.error.code]).toEqual([5, expect.stringContaining(FAILED), "remote"]);
  });

  test.each([
    [POST, { status: 502 }, "GitHub returned 502"],
    [POST, "drop", "it may or may not have been done"],
    ['github.mutate("mutation { x }")', { status: 200, body: { data: {}, errors: [{ message: "No" }] } }, "GitHub: No"],
    [
      'print(github.request("POST", "/graphql", { query = "mutation { x }" }).status)',
      { status: 200, body: { errors: [{ message: "No" }] } },
      "POST /graphql: GitHub: No",
    ],
    ['print(github.request("PUT", "/repos/acme/widgets/pulls/1/merge").body.message)', REFUSAL, "Not for you"],
    [`print(${RESOLVE}.json.pr)`, REFUSAL, /jouet pr threads resolve 11 .*Not for you/],
    ['jouet.pr_reply({ 11, "acme/widgets#1", body = "Done" })', "drop", "unknown whether the reply was posted"],
    [LAND, REFUSAL, /jouet pr land acme\/widgets#1: .*Not for you/],
    [CALL_LAND, REFUSAL, /jouet pr land .*Not for you/],
    [`local result = ${CALL_LAND}`, REFUSAL, "Not for you"],
  ])("%s, answered with %j", async (body, respond, said) => {
    const { code, text } = await run(body, { respond });
    expect(text).toMatch(said);
    expect(code).toBe(5);
  });

  test.each([
    ['local _, code = joue.call("inner", { "--yes" }) return nil, code', POST],
    ['print(joue.call("inner", { "--yes" }).body)', `return ${POST}`],
    ['joue.call("inner", { "--yes" })', `if ${POST}.status >= 300 then return nil, 1 end`],
  ])("%s, where inner is %s", async (body, inner) => {
    expect(await run(body, { inner })).toMatchObject({ code: 5, text: expect.stringContaining(FAILED) });
  });

  test("the routine's own failing code and its result stand", async () => {
    expect((await run(`${POST} return nil, 3`)).code).toBe(3);
    expect((await run(`${POST} return { done = 1 }`)).json).toMatchObject({ done: 1, error: { message: FAILED } });
  });

  test("its state is not saved, and its automation goes on", async () => {
    const seen = [];
    const host = {
      state: { load: async () => ({}), save: async (state) => seen.push(state) },
      automation: { name: "mine", stop: () => seen.push("stop") },
    };
    await run(`${POST} joue.state.set({ n = 1 }) joue.stop()`, { host });
    await run(`joue.state.set({ n = ${POST}.status }) joue.stop()`, { host });
    expect(seen).toEqual([{ n: 403 }, "stop"]);
  });
});

describe("a routine that has dealt with it decides the exit code", () => {
  test.each([
    [`print(${POST}.status)`, "403"],
    [`print(${POST}.body.message)`, "Not for you"],
    [`local all = { ${POST}, ${POST} } print(all[2].status, all[1].status)`, "403\t403"],
    [`print(table.clone(${POST}).status)`, "403"],
    [`print((pcall(github.mutate, "mutation { x }")))`, "false"],
    [`print(${RESOLVE}.ok, ${RESOLVE}.exit_code)`, "false\t5"],
    [`print(${RESOLVE}.json.results[1].failed)`, "Not for you"],
    [`print(${LAND}.json.result, ${LAND}.error)`, "refused\tGitHub refused"],
    [`local _, code = ${CALL_LAND} print(code)`, "4"],
    [`print(${CALL_LAND}.result)`, "refused"],
    ['print(joue.call("inner", { "--yes" }).sent[1].status)', "403"],
  ])("%s", async (body, said) => {
    expect(await run(body, { inner: `return { sent = { ${POST} } }` })).toMatchObject({
      code: 0,
      text: expect.stringContaining(said),
    });
  });

  test("a PR that is not ready is no failed write", async () => {
    expect((await run(`${LAND} ${CALL_LAND}`, { check: "failure" })).code).toBe(0);
  });
});

describe("a failed write's answer is an ordinary table", () => {
  const keysBy = (loop) => `local keys = {} for key in ${loop} do table.insert(keys, key) end
    table.sort(keys) return table.concat(keys, " ")`;

  test.each([
    [keysBy("answer"), "body status"],
    [keysBy("pairs(answer)"), "body status"],
    [keysBy("next, answer"), "body status"],
    [keysBy("table.clone(answer)"), "body status"],
    ['return rawget(answer, "status")', "403"],
    ["return getmetatable(answer)", "nil"],
    ["return setmetatable(answer, {}).status", "403"],
    ["return table.freeze(answer).status", "403"],
    ["table.clear(answer) return answer.status", "nil"],
    ["answer.note = 1 return answer.note + answer.status", "404"],
    ['return joue.encode("json", answer)', '{"body":{"message":"Not for you"},"status":403}'],
    [
      "return select(2, pcall(function() next(1) end))",
      "mine.luau:5: invalid argument #1 to 'next' (table expected, got number)",
    ],
    ["type, next, buffer = 1, 2, 3 return answer.status", "403"],
  ])("%s", async (body, printed) => {
    const { text } = await run(`local answer = ${POST}\nprint((function() ${body} end)())`);
    expect(text.split("\n")[0]).toBe(printed);
  });

  test.each([
    [keysBy(`pairs(${POST})`), "body status"],
    [keysBy(`next, ${POST}`), "body status"],
    [`return table.freeze(${POST}).status`, "403"],
    [`local get = rawget local answer = ${POST} return get(answer, "status")`, "403"],
  ])("also for a function that was fetched before the write: %s", async (body, printed) => {
    const { code, text } = await run(`print((function() ${body} end)())`);
    expect([code, text.split("\n")[0]]).toEqual([0, printed]);
  });

  test("it can be returned or raised", async () => {
    expect((await run(`return ${POST}`)).json).toMatchObject(REFUSAL);
    expect((await run(`error(${POST}.body)`)).text).toContain("mine.luau:4: Not for you");
  });
});

test("an edit that does not apply fails the run, unless the routine looks", async () => {
  const me = await author();
  write(join(me.cwd, "a.txt"), "one\n");
  const apply = 'edit.apply("=== a.txt\\n<<<<<<< SEARCH\\ntwo\\n=======\\nthree\\n>>>>>>> REPLACE\\n")';
  const header = { capabilities: "fs.write" };
  expect(await me.run(apply, header, "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a write failed: edit a.txt: "),
  });
  expect(await me.run(`print(${apply}.ok)`, header, "--yes")).toMatchObject({ code: 0, stdout: "false\n", stderr: "" });
});

test("a refused HTTP write fails the run, and its address stays secret", async () => {
  const me = await author();
  const server = createServer((_, response) => response.writeHead(410).end());
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const send = (method, more = "") => `jouet.http.request({ "${method}", "http://${host}/hook/xyzzy", ${more} })`;
  const header = { capabilities: "net" };
  const { code, stderr } = await me.run(send("post"), header);
  expect([code, stderr.split("\n")[0]]).toEqual([5, `jouet: a write failed: POST to ${host}: it returned 410 Gone`]);
  const others = `${send("GET")} ${send("PUT", 'expect = "status == 410"')} print(${send("POST")}.json.status)`;
  expect(await me.run(others, header)).toMatchObject({ code: 0, stdout: "410\n", stderr: "" });
});

describe("each door shows the failure", () => {
  test("the CLI names every write once, and --json has them too", async () => {
    const me = await author();
    me.sim.fault({ times: 4, respond: REFUSAL });
    const { code, stderr } = await me.run(`${POST} ${POST}`, WRITE, "--yes");
    expect([code, stderr.match(/^jouet: .*/gm)]).toEqual([5, [`jouet: ${FAILED} (and 1 other)`, `jouet: ${FAILED}`]]);
    const asJson = await me.joue("mine", "--yes", "--json");
    expect([asJson.code, asJson.json.refused.length, asJson.json.error.code]).toEqual([5, 2, "remote"]);
  });

  test("joue test fails an example that expects a success", async () => {
    const me = await author();
    const fixture = `{ github = { { method = "POST", path = "${COMMENTS}", status = 403, body = { message = "Not for you" } } } }`;
    me.save("mine", routine(POST, { ...WRITE, examples: `{ { yes = true, fixture = ${fixture} } }` }));
    expect(await me.joue("test", "mine")).toMatchObject({ code: 1, stdout: expect.stringContaining(FAILED) });
  });

  test("an agent's tool call is an error", async () => {
    const me = await author();
    me.sim.fault({ respond: REFUSAL });
    me.save("mine", routine(POST, WRITE));
    const result = await (await connect(me)).call("mine", { yes: true });
    expect(result).toMatchObject({ isError: true, exit_code: 5, error: { message: FAILED } });
  });

  test("the Action's step fails, and its summary says why", async () => {
    const { sim, step, publish } = await runner();
    publish("mine", routine(POST, WRITE));
    sim.fault({ when: { method: "POST", path: COMMENTS }, respond: REFUSAL });
    const { code, outputs, summary } = await step(SCHEDULE, { routine: "mine", args: "--yes" });
    expect([code, outputs.status, summary]).toEqual([1, "remote", expect.stringContaining(FAILED)]);
  });

  test("the service records it, though the routine runs on another thread", async () => {
    const me = await operator();
    me.repo.openPr().locked = true;
    const bodies = { ignores: POST, reads: `print(${POST}.status)` };
    for (const [name, body] of Object.entries(bodies)) {
      me.save(name, routine(body, WRITE));
      await me.jouet("automation", "add", name, name, "--api", "--repo", "acme/widgets", "--", "--yes");
    }
    await me.serve();
    const runOf = async (name) => (await me.jouet("automation", "run", name, "--json")).json;
    expect(await runOf("ignores")).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("issue is locked"),
    });
    expect(await runOf("reads")).toMatchObject({ status: "ok" });
  });
});
