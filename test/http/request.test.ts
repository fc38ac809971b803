import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { routine, TOKEN, user, write } from "../support/cli.ts";
import { server } from "./server.ts";

const variable = (name) => `\${${name}}`;
const echo = (request) => ({ body: { sent: request } });

const fromLuau = async (me, options, capabilities = "net", run = {}) => {
  me.save("call", routine(`return jouet.http.request(${options})`, { capabilities }));
  return (await me.joue("call", "--json", run)).json;
};

test("a URL alone is fetched, over http where it is local", async () => {
  const me = await user();
  const site = await server(() => ({
    headers: { "content-type": "application/json", "x-n": ["1", "2"] },
    body: { a: 1 },
  }));
  const { code, json } = await me.jouet("http", site.host, "--json");
  expect(code).toBe(0);
  expect(json).toMatchObject({
    method: "GET",
    status: 200,
    reason: "OK",
    body_bytes: 7,
    body: { a: 1 },
    headers: { "x-n": "1, 2" },
  });
  expect(site.requests[0].headers.authorization).toBeUndefined();
  expect((await me.jouet("http", "get", site.url)).stdout).toMatch(
    /^200 OK {2}\(7 bytes, application\/json, \d+ ms\)\n{"a":1}\n$/,
  );
});

test("a compressed answer is read, and HEAD's lack of one is no fault", async () => {
  const me = await user();
  const site = await server(() => ({ headers: { "content-encoding": "gzip" }, body: gzipSync("hello") }));
  expect((await me.jouet("http", site.url, "--json")).json.body_text).toBe("hello");
  expect((await me.jouet("http", "HEAD", site.url)).code).toBe(0);
});

test("an error status fails unless the status is asserted on, and shows the body even with --select", async () => {
  const me = await user();
  const site = await server(() => ({ status: 404, body: { message: "Gone" } }));
  const unasked = await me.jouet("http", site.url, "--select", "$.id", "--json");
  expect(unasked.code).toBe(1);
  expect(unasked.json).toMatchObject({
    body: { message: "Gone" },
    assertions: [{ assertion: "status < 400", actual: 404 }],
  });
  expect((await me.jouet("http", site.url, "--expect", "status=404")).code).toBe(0);
});

test("selections share the budget, and a long body goes to a file", async () => {
  const me = await user();
  const site = await server(() => ({ body: { names: ["aaaaaaaaaa", "bbbbbbbbbb", "cccccccccc"], id: 7 } }));
  const picked = await me.jouet(
    "http",
    site.url,
    "--select",
    "$.names[*]",
    "--select",
    "$.id",
    "--budget",
    "5",
    "--json",
  );
  expect(picked.json.selected).toEqual([
    { path: "$.names[*]", values: ["aaaaaaaaaa"], omitted: 2 },
    { path: "$.id", values: [], omitted: 1 },
  ]);
  expect(picked.json.body).toBeUndefined();
  const { json } = await me.jouet("http", site.url, "--budget", "10", "--json");
  expect(json).toMatchObject({ body_text: '{"names":[', omitted_bytes: json.body_bytes - 10 });
  expect(JSON.parse(readFileSync(json.body_file, "utf8")).id).toBe(7);
});

test("a binary body is saved and not shown", async () => {
  const me = await user();
  const site = await server(() => ({ body: Buffer.from([0, 255, 1]) }));
  const { json } = await me.jouet("http", site.url, "--json");
  expect([json.body_text, [...readFileSync(json.body_file)]]).toEqual([undefined, [0, 255, 1]]);
});

describe("credentials", () => {
  test("are in no output, whether sent, echoed, returned or asserted on", async () => {
    const me = await user();
    const secrets = ["hunter22", "s3ss10n-id", "cookie-value", "deep-secret", "posted-pw", "from-env"];
    const site = await server((request) => ({
      headers: { "set-cookie": "sid=cookie-value", "x-session-id": "s3ss10n-id" },
      body: {
        echoed: `you sent ${request.headers.authorization} ${request.path} ${request.body}`,
        tokens: { list: ["deep-secret"] },
        pad: "x".repeat(500),
      },
    }));
    const words = [
      ...["http", "POST", `${site.url}/?v=${variable("VALUE")}`, "--header", "Authorization: Bearer hunter22"],
      ...["--json-body", '{"password":"posted-pw"}', "--headers"],
      ...[
        "--expect",
        "jsonpath $.tokens.list[0] == other",
        "--expect",
        "header set-cookie == other",
        "--expect",
        "body contains nothing",
      ],
      ...["--expect", 'jsonpath $.tokens.list[0] startsWith "deep"'],
    ];
    const env = { env: { VALUE: "from-env" } };
    const [text, json, cut] = await Promise.all([
      me.jouet(...words, env),
      me.jouet(...words, "--json", env),
      me.jouet(...words, "--json", "--budget", "50", env),
    ]);
    expect(site.requests[0]).toMatchObject({ path: "/?v=from-env", headers: { authorization: "Bearer hunter22" } });
    expect(json.json.assertions.map(({ passed }) => passed)).toEqual([undefined, undefined, undefined, true]);
    const shown = text.stdout + json.stdout + cut.stdout + readFileSync(cut.json.body_file, "utf8");
    for (const secret of secrets) expect(shown).not.toContain(secret);
  });

  test("stay with their origin when it redirects elsewhere", async () => {
    const me = await user();
    const other = await server(echo);
    const site = await server(({ path }) => ({
      status: 302,
      headers: { location: path === "/" ? "/next" : other.url },
    }));
    await me.jouet(
      "http",
      "POST",
      site.url,
      "--header",
      "Authorization: Bearer hunter22",
      "--header",
      "X-Key: 1234",
      "--data",
      "a=1",
    );
    expect(site.requests[1]).toMatchObject({ method: "GET", body: "", headers: { authorization: "Bearer hunter22" } });
    expect(Object.keys(other.requests[0].headers)).not.toContain("authorization");
    expect(Object.keys(other.requests[0].headers)).not.toContain("x-key");
    expect((await me.jouet("http", site.url, "--no-follow", "--json")).json.status).toBe(302);
  });

  test("the GitHub token is no variable", async () => {
    const me = await user();
    const site = await server(echo);
    const answer = await fromLuau(me, `{ "${site.url}", header = "X-A: ${variable("JOUET_GITHUB_TOKEN")}" }`);
    expect(answer).toMatchObject({
      ok: false,
      exit_code: 4,
      error: expect.stringContaining("JOUET_GITHUB_TOKEN is not set"),
    });
    expect(JSON.stringify(site.requests)).not.toContain(TOKEN);
  });
});

describe("in a routine", () => {
  test("a table is the JSON body, and a variable in it stays text", async () => {
    const me = await user();
    const site = await server(echo);
    const body = `{ text = "${variable("VALUE")}", none = joue.null }`;
    const answer = await fromLuau(me, `{ method = "post", url = "${site.url}", json_body = ${body} }`, "net", {
      env: { VALUE: "from-env" },
    });
    expect(answer.ok).toBe(true);
    expect(site.requests[0].headers["content-type"]).toBe("application/json");
    expect(JSON.parse(site.requests[0].body)).toEqual({ text: variable("VALUE"), none: null });
  });

  test("a body from a file needs fs.read, and a file of the work tree", async () => {
    const me = await user();
    const site = await server(echo);
    write(join(me.cwd, "inside.txt"), "inside");
    symlinkSync(write(join(me.home, "outside.txt"), "outside"), join(me.cwd, "link.txt"));
    const post = (file, capabilities) => fromLuau(me, `{ "POST", "${site.url}", data = "@${file}" }`, capabilities);
    expect((await post("inside.txt", "net")).error.message).toContain("needs the `fs.read` capability");
    for (const file of ["../outside.txt", "link.txt"])
      expect((await post(file, "net fs.read")).error.message).toContain("outside the work tree");
    expect((await post("inside.txt", "net fs.read")).ok).toBe(true);
    expect(site.requests.map(({ body }) => body)).toEqual(["inside"]);
  });
});

test("by hand, a body comes from any file or standard input, and has its variables expanded", async () => {
  const me = await user();
  const site = await server(echo);
  await me.jouet("http", "PUT", site.url, "--json-body", `@${write(join(me.home, "body.json"), '\ufeff{"a":1}\r\n')}`);
  await me.jouet("http", "PUT", site.url, "--data", "@-", { input: "piped" });
  await me.jouet("http", "DELETE", site.url, "--data", variable("VALUE"), { env: { VALUE: "from-env" } });
  expect(site.requests.map(({ body }) => body.trim())).toEqual(['{"a":1}', "piped", "from-env"]);
});

test.each([
  [["FETCH", "URL"], 2, "the method must be"],
  [["GET"], 2, "GET needs a URL"],
  [["file:///etc/hosts"], 2, "not an http or https URL"],
  [["URL", "--header", "no colon"], 2, "NAME:VALUE"],
  [["URL", "--header", "A: b\r\nC: d"], 2, "on one line"],
  [["URL", "--header", "Content-Length: 1"], 2, "cannot be set"],
  [["POST", "URL", "--json-body", "{a:1}"], 2, "--json-body:1:2"],
  [["POST", "URL", "--data", "@missing"], 3, "no file missing"],
  [["URL", "--select", "$..["], 2, "does not parse"],
  [["URL", "--expect", "status is 200"], 2, "must go on with"],
])("%j is refused before anything is sent", async (words, code, message) => {
  const me = await user();
  const site = await server(echo);
  const result = await me.jouet("http", ...words.map((word) => (word === "URL" ? site.url : word)));
  expect([result.code, site.requests]).toEqual([code, []]);
  expect(result.stderr).toContain(message);
});

test("a server that is down, silent or redirects for ever each gets its own exit code", async () => {
  const me = await user();
  const [down, silent, endless] = await Promise.all([
    server(echo),
    server(() => undefined),
    server(() => ({ status: 307, headers: { location: "/" } })),
  ]);
  down.close();
  const results = await Promise.all([down, silent, endless].map(({ url }) => me.jouet("http", url, "--timeout", "2s")));
  expect(results.map(({ code }) => code)).toEqual([5, 124, 5]);
  expect(results[2].stderr).toContain("more than 10 times");
});

test("a JSONPath that would never end is stopped", async () => {
  const me = await user();
  const site = await server(() => ({ body: [`${"a".repeat(60)}!`] }));
  const { code, stderr } = await me.jouet("http", site.url, "--select", "$[?match(@, '(a+)+b')]");
  expect(code).toBe(2);
  expect(stderr).toContain("takes more than 2s");
});

test("a 64-bit ID is shown and compared as it came, not rounded", async () => {
  const me = await user();
  const site = await server(() => ({
    body: '{"id": 1234567890123456789, "n": 0.12345678901234567, "s": "a 1234567890123456789"}',
  }));
  const expects = ["== 1234567890123456789", "!= 1234567890123456788", "> 1234567890123456788", "> 0"];
  const flags = expects.flatMap((text) => ["--expect", `jsonpath $.id ${text}`]);
  const { code, json } = await me.jouet("http", site.url, ...flags, "--json");
  expect([code, json.body]).toEqual([
    0,
    { id: "1234567890123456789", n: 0.12345678901234566, s: "a 1234567890123456789" },
  ]);
});

test.each(["me:p%40ss%2Fword", "k3y-as-the-user"])(
  "the login %s in a URL is hidden where it is echoed",
  async (login) => {
    const me = await user();
    const site = await server(({ headers }) => {
      const sent = headers.authorization.slice("Basic ".length);
      return { body: `got ${sent} meaning ${atob(sent).replace(/^me:|:$/, "")}` };
    });
    const { json } = await me.jouet("http", `http://${login}@${site.host}`, "--json");
    expect(json.body_text).toBe("got [redacted] meaning [redacted]");
    expect(json.url).not.toContain(login);
  },
);

test("a secret in plain text is hidden whole, in quotes or inside another value", async () => {
  const me = await user();
  const lines = (x) => [
    `log {"password" : "${x("two words")}"}`,
    `api_key="${x("a b")}" secret='${x("c")}'`,
    `next=/in?password=${x("d")}&a=1`,
  ];
  const site = await server(() => ({ body: lines((secret) => secret).join("\n") }));
  const hidden = lines(() => "[redacted]");
  expect((await me.jouet("http", site.url, "--json")).json.body_text).toBe(hidden.join("\n"));
  expect((await me.jouet("wait", "http", site.url, "--contains", "^log", "--json")).json.line).toBe(hidden[0]);
});

test("an empty answer that claims to be compressed is an empty answer", async () => {
  const site = await server(() => ({ headers: { "content-encoding": "gzip", "content-length": "0" } }));
  expect((await (await user()).jouet("http", site.url, "--json")).json).toMatchObject({ status: 200, body_bytes: 0 });
});
