import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, test } from "vitest";
import { user } from "../support/cli.ts";
import { listening, proxyTo, splice } from "../support/proxy.ts";
import { needs } from "../support/tools.ts";

const LAND = ["land", "acme/widgets#1", "--yes"];

const withGreenPr = async () => {
  const given = await user();
  given.repo.openPr().check("test");
  return { ...given, port: Number(new URL(given.url).port) };
};

test("an Enterprise Server is asked at /api/graphql and /api/v3, for only the fields that it has", async () => {
  const { sim, url, joue } = await withGreenPr();
  sim.withoutFields("PullRequest.stack", "PullRequest.stackEntry");
  const run = await joue(...LAND, { env: { JOUET_GITHUB_API_URL: "", GITHUB_API_URL: `${url}/api/v3` } });
  expect([run.code, sim.merges.length]).toEqual([0, 1]);
  const paths = new Set(sim.requests.map(({ path }) => path));
  expect([...paths]).toEqual(["/api/graphql", "/api/v3/repos/acme/widgets/pulls/1/merge"]);
  expect(sim.sent({ body: "stackEntry" })).toHaveLength(1);
});

test("every request goes through HTTP_PROXY, unless NO_PROXY names the host", async () => {
  const { sim, port, joue } = await withGreenPr();
  const { asked, address } = await proxyTo(port);
  const env = { HTTP_PROXY: `http://${address}` };
  expect((await joue(...LAND, { env })).code).toBe(0);
  expect([asked.length, sim.merges.length]).toEqual([sim.requests.length, 1]);
  expect((await joue(...LAND, { env: { ...env, NO_PROXY: "example.com,127.0.0.1" } })).code).toBe(0);
  expect(asked).toHaveLength(sim.requests.length - 1);
});

needs("openssl")("HTTPS goes through HTTPS_PROXY by CONNECT, and trusts a private CA only when told to", async () => {
  const { sim, home, port, joue } = await withGreenPr();
  const [key, cert] = [join(home, "key.pem"), join(home, "cert.pem")];
  const words = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...words.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const identity = { key: readFileSync(key), cert: readFileSync(cert) };
  const tlsPort = await listening(createTlsServer(identity, (socket) => splice(socket, port)));
  const { asked, address } = await proxyTo(tlsPort);
  const env = { JOUET_GITHUB_API_URL: `https://localhost:${tlsPort}`, HTTPS_PROXY: `http://me:secret@${address}` };

  const untrusting = await joue(...LAND, { env });
  expect([untrusting.code, untrusting.stderr]).toEqual([5, expect.stringContaining("NODE_EXTRA_CA_CERTS")]);
  expect(sim.requests).toEqual([]);

  asked.length = 0;
  expect((await joue(...LAND, { env: { ...env, NODE_EXTRA_CA_CERTS: cert } })).code).toBe(0);
  expect(sim.merges).toHaveLength(1);
  expect(asked[0]).toMatchObject({ method: "CONNECT", url: `localhost:${tlsPort}` });
  expect(asked[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("me:secret")}`);
  expect(asked[0].headers.authorization).toBeUndefined();
});

test.each([
  [{ JOUET_GITHUB_TOKEN: "“hunter2”" }, 5, "the token from JOUET_GITHUB_TOKEN holds"],
  [{ HTTP_PROXY: "http://me:hunter2#@127.0.0.1:1" }, 2, "HTTP_PROXY"],
])("a badly pasted %j is named and not shown", async (env, code, cause) => {
  const { sim, joue } = await withGreenPr();
  const run = await joue(...LAND, { env });
  expect(run).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  expect(run.stdout + run.stderr).not.toContain("hunter2");
  expect(sim.requests).toEqual([]);
});
