import { expect, test } from "vitest";
import { routine } from "../support/cli.ts";
import { eventually, operator } from "../support/service.ts";
import { server } from "./server.ts";

const withRoutine = async (body, ...flags) => {
  const me = await operator();
  me.repo.writeFile(".jouet/routines/reach.luau", routine(body, { capabilities: "net" }));
  me.repo.writeFile(".jouet/automations.toml", '[automation.reach]\nroutine = "reach"\n');
  await me.serve(...flags);
  await eventually(async () => expect((await me.automation("list")).automations).toHaveLength(1));
  return (await me.jouet("automation", "run", "acme/widgets/reach", "--json")).json;
};

test("a repository's routine reaches only the hosts that the operator lists, redirects included", async () => {
  const other = await server(() => ({ body: "private" }));
  const listed = await server(({ path }) =>
    path === "/away" ? { status: 302, headers: { location: other.url } } : { body: "public" },
  );
  const calls = {
    listed: `jouet.http.request({ "POST", "${listed.url}" })`,
    direct: `jouet.http.request({ "${other.url}" })`,
    redirected: `jouet.http.request({ "${listed.url}/away" })`,
    renamed: `jouet.http.request({ "${listed.url}", header = "Host: ${other.host}" })`,
    variable: `jouet.http.request({ "${listed.url}/\${WEBHOOK_SECRET}" })`,
    url: `wait.http({ "${listed.url}/away", timeout = "0" })`,
    port: `wait.port({ "${other.host}", timeout = "0" })`,
    process: 'wait.pid({ 1, timeout = "0" })',
  };
  const body = `return { ${Object.entries(calls).map(([name, call]) => `${name} = ${call}.exit_code`)} }`;
  const run = await withRoutine(body, "--allow-host", listed.host);
  expect(run.json).toEqual({
    listed: 0,
    direct: 4,
    redirected: 4,
    renamed: 2,
    variable: 4,
    url: 4,
    port: 4,
    process: 4,
  });
  expect(other.requests).toEqual([]);
  expect(run.writes).toMatchObject([{ entry: "jouet.http.request POST" }]);
});

test("by default a repository's routine cannot declare net at all", async () => {
  const site = await server(() => ({}));
  const run = await withRoutine(`return jouet.http.request({ "${site.url}" })`);
  expect([run.status, run.reason, site.requests]).toEqual(["failed", expect.stringContaining("declares net"), []]);
});
