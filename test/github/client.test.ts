import { gzipSync } from "node:zlib";
import nock from "nock";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { simulatedClock } from "../../runtime/base/clock.ts";
import { GitHub } from "../../runtime/github/api/client.ts";
import { findEndpoints } from "../../runtime/github/api/endpoints.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { tokenChain } from "../../runtime/github/api/tokens.ts";

beforeEach(() => {
  nock.disableNetConnect();
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "*");
});

afterEach(() => {
  const unused = nock.pendingMocks();
  nock.cleanAll();
  vi.unstubAllEnvs();
  expect(unused).toEqual([]);
});

const api = (options) => nock("https://api.github.com", options);

const client = (tokens = ["first"]) => {
  const [clock, notes, sent] = [simulatedClock(0), [], []];
  const note = (line) => notes.push(line);
  const sources = tokens.map((token) => ({ name: token.toUpperCase(), read: () => token }));
  const github = new GitHub({
    endpoints: findEndpoints({}),
    credentials: tokenChain(sources, "log in", note),
    transport: (request, signal) => sent.push(request) && httpTransport(request, signal),
    clock,
    signal: new AbortController().signal,
    note,
  });
  return { github, clock, notes, sent };
};

describe("what is no outage", () => {
  test.each([
    [{ user: {} }, "GitHub's answer to GET /a has no `user.login`"],
    [{ user: { login: 7 } }, "GitHub's answer to GET /a has a number at `user.login`, where a string belongs"],
    ["<html>Sign in</html>", "GitHub's answer to GET /a is a string, not an object"],
  ])("the answer %j is an error that names the field, and is not asked for again", async (body, message) => {
    api().get("/a").reply(200, body);
    const error = await client()
      .github.find("/a", is.object({ user: is.object({ login: is.string }) }))
      .catch((thrown) => thrown);
    expect([error.message, error.code, error instanceof TransientError]).toEqual([message, "remote", false]);
  });

  test("a query's errors that cannot be read name the query", async () => {
    api()
      .post("/graphql")
      .reply(200, { errors: [null] });
    await expect(client().github.query("query($o:String!){l0:user(login:$o){id}}", { o: "mona" })).rejects.toThrow(
      "GitHub's answer to the query for `user` (mona) has null at `errors[0]`, where an object belongs",
    );
  });

  test.each([
    ["getting a token", new Error("no key"), (fail) => ({ credentials: { token: fail } })],
    ["sending", new TypeError("x is undefined"), (fail) => ({ transport: fail })],
  ])("a bug in %s comes out as it is, at once", async (_, bug, changes) => {
    const { github, clock } = client();
    await expect(github.with(changes(() => Promise.reject(bug))).get("/a")).rejects.toBe(bug);
    expect(clock.now()).toBe(0);
  });
});

describe("retries", () => {
  test("a read is tried again after a 5xx and a lost connection", async () => {
    api().post("/graphql").reply(502).post("/graphql").replyWithError("reset");
    api()
      .post("/graphql")
      .reply(200, { data: { a: 1 } });
    expect(await client().github.query("{a}")).toEqual({ a: 1 });
  });

  test("a query is tried again after a server error that comes as 200, and a mutation is not", async () => {
    const errors = [{ message: "Something went wrong while executing your query. Please include `C2F4`" }];
    api().post("/graphql").twice().reply(200, { errors });
    api()
      .post("/graphql")
      .reply(200, { data: { a: 1 } });
    const { github } = client();
    await expect(github.mutate("mutation{a}")).rejects.toThrow("Something went wrong");
    expect(await github.query("{a}")).toEqual({ a: 1 });
  });

  test("a read gets four tries, with growing pauses", async () => {
    api().get("/a").times(4).reply(503);
    const { github, clock } = client();
    expect((await github.get("/a")).status).toBe(503);
    expect(clock.now()).toBeGreaterThanOrEqual(3500);
  });

  test("a write is never sent again after a 5xx or a lost connection", async () => {
    api().put("/a").reply(502).post("/a").replyWithError("reset").post("/graphql").reply(504);
    const { github, sent } = client();
    expect((await github.write("PUT", "/a")).status).toBe(502);
    await expect(github.write("POST", "/a")).rejects.toThrow("may or may not have been done");
    await expect(github.mutate("mutation{a}")).rejects.toThrow("504");
    expect(sent).toHaveLength(3);
  });

  test("a write that a secondary rate limit turned away is sent again when told", async () => {
    api().post("/a").reply(403, {}, { "retry-after": "30" }).post("/a").reply(201, {});
    const { github, clock, notes } = client();
    expect((await github.write("POST", "/a")).status).toBe(201);
    expect([clock.now(), notes]).toEqual([30_000, [expect.stringContaining("pause of 30s")]]);
  });

  const TOO_QUICK = [{ type: "UNPROCESSABLE", message: "was submitted too quickly" }];

  test.each([
    [422, { message: "Validation Failed", errors: [{ code: "abuse", message: "was submitted too quickly" }] }],
    [200, { data: { a: null }, errors: TOO_QUICK }],
  ])("a write that was submitted too quickly, said with %i, is sent again after a minute", async (status, body) => {
    api().post("/a").reply(status, body).post("/a").reply(201, {});
    const { github, clock } = client();
    expect([(await github.write("POST", "/a")).status, clock.now()]).toEqual([201, 60_000]);
  });

  test("a mutation of which only part came too quickly is not sent again", async () => {
    api()
      .post("/graphql")
      .reply(200, { data: { a: { id: 1 }, b: null }, errors: TOO_QUICK });
    await expect(client().github.mutate("mutation{a b}")).rejects.toThrow("too quickly");
  });

  test("an exhausted rate limit says when it resets", async () => {
    api().get("/a").reply(403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "600" });
    await expect(client().github.get("/a")).rejects.toThrow("GitHub rate limit exhausted; it resets in 10m");
  });

  test("a permission 403 is not tried again, and names the permission", async () => {
    api().get("/a").reply(403, { message: "No" }, { "x-accepted-github-permissions": "pull_requests=read" });
    await expect(client().github.find("/a")).rejects.toMatchObject({ hint: "the token needs `pull-requests: read`" });
  });
});

describe("the token", () => {
  const as = (token) => api({ reqheaders: { authorization: `bearer ${token}` } });

  test("gives way to the next after a 401, until none is left", async () => {
    as("first").get("/a").reply(401);
    as("second").get("/a").reply(200, {}).get("/b").reply(401);
    const { github, notes } = client(["first", "second"]);
    expect((await github.get("/a")).status).toBe(200);
    expect(notes).toEqual(["GitHub rejected the token from FIRST; using SECOND"]);
    await expect(github.get("/b")).rejects.toThrow("GitHub rejected the token from FIRST, SECOND");
  });

  test.each(["https://files.example.com", "http://api.github.com", "https://api.github.com:8443"])(
    "does not follow a redirect to %s",
    async (origin) => {
      as("first")
        .get("/log")
        .reply(302, "", { location: `${origin}/log` });
      nock(origin, { badheaders: ["authorization"] })
        .get("/log")
        .reply(200, "the log");
      expect((await client().github.get("/log")).text).toBe("the log");
    },
  );

  test("follows a renamed repository, while a write's body never leaves the API", async () => {
    as("first").put("/old").reply(307, "", { location: "/new" });
    as("first").put("/new", { a: 1 }).reply(307, "", { location: "https://files.example.com/new" });
    const { github, sent } = client();
    expect((await github.write("PUT", "/old", { a: 1 })).status).toBe(307);
    expect(sent).toHaveLength(2);
  });

  test("does not follow a Link header to another host", async () => {
    api().get("/a").reply(200, [], { link: '<https://api.github.com.example.com/a?page=2>; rel="next"' });
    const { github, sent } = client();
    const pages = github.pages("/a");
    await pages.next();
    await expect(pages.next()).rejects.toThrow("is not on GitHub's API");
    expect(sent).toHaveLength(1);
  });
});

test("a list that GitHub answers with 204 has no pages", async () => {
  api().get("/contributors").reply(204);
  expect(await client().github.pages("/contributors").next()).toMatchObject({ done: true });
});

test("a failed validation names its causes", async () => {
  const errors = [
    { resource: "PullRequest", field: "base", code: "invalid" },
    { code: "custom", message: "No commits" },
  ];
  api().get("/a").reply(422, { message: "Validation Failed", errors });
  await expect(client().github.find("/a")).rejects.toThrow("Validation Failed: base invalid; No commits");
});

test("a loop of redirects ends", async () => {
  api().get("/a").times(6).reply(302, "", { location: "/a" });
  expect((await client().github.get("/a")).status).toBe(302);
});

test("a compressed answer is read, and a damaged one is asked for again", async () => {
  const [body, headers] = [gzipSync('{"name":"größe"}'), { "content-encoding": "gzip" }];
  api({ reqheaders: { "accept-encoding": "gzip" } })
    .get("/a")
    .reply(200, body.subarray(0, 20), headers);
  api().get("/a").reply(200, body, headers);
  expect(await client().github.find("/a")).toEqual({ name: "größe" });
});

test.each([
  [{ GH_HOST: "acme.ghe.com" }, "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"],
  [{ GH_HOST: "Git.Example.com" }, "https://git.example.com/api/v3", "https://git.example.com/api/graphql"],
  [
    { GH_HOST: "x.example", GITHUB_API_URL: "https://a.example/api/v3/" },
    "https://a.example/api/v3",
    "https://a.example/api/graphql",
  ],
  [
    { GITHUB_API_URL: "https://a.example", JOUET_GITHUB_API_URL: "https://b.example" },
    "https://b.example",
    "https://b.example/graphql",
  ],
])("%j gives both addresses", (env, rest, graphql) => {
  expect(findEndpoints(env)).toMatchObject({ rest, graphql });
});
