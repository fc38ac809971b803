import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { write } from "../support/cli.ts";
import { concurrently as test } from "../support/concurrent.ts";
import { eventually, operator } from "../support/service.ts";
import { AUTO_LAND, checkOn, give } from "./setting.ts";

const PUBLIC = ["--public-url", "https://jouet.example/"];

/** An operator who has run `jouet serve --setup` and opened its link. */
const settingUp = async (...words) => {
  const me = await operator({ app: false });
  const setup = me.jouet("serve", "--setup", "--port", "0", ...words);
  const link = new URL(await eventually(() => setup.output.stderr.match(/open (\S+)\n/)[1]));
  const page = await (await fetch(link)).text();
  const action = new URL(page.match(/action="([^"]+)"/)[1]);
  const manifest = JSON.parse(page.match(/name="manifest" value="([^"]+)"/)[1].replaceAll("&quot;", '"'));
  const comeBack = (code, state = action.searchParams.get("state")) =>
    fetch(`${manifest.redirect_url}?code=${code}&state=${state}`);
  return { ...me, setup, link, action, manifest, comeBack, path: join(me.home, ".config/jouet/app.json") };
};

test("an App that is registered from the manifest has what it takes to land a PR from webhooks", async () => {
  const { sim, url, repo, env, serve, setup, link, action, manifest, comeBack, path } = await settingUp(
    "--org",
    "acme",
    ...PUBLIC,
  );
  expect(action.href).toBe(`${url}/organizations/acme/settings/apps/new${link.search}`);
  expect(manifest).toMatchObject({
    public: false,
    hook_attributes: { url: "https://jouet.example/api/github/webhooks" },
  });
  const page = await (await comeBack(sim.registerManifest(manifest, { owner: "acme" }))).text();
  const [app] = sim.githubApps;
  const { code, stdout, stderr } = await setup;
  expect(code).toBe(0);
  for (const text of [page, stdout]) expect(text).toContain(`/apps/${app.slug}/installations/new`);
  for (const secret of [app.webhookSecret, "PRIVATE KEY"]) expect(page + stdout + stderr).not.toContain(secret);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(sim.requests).toMatchObject([{ method: "POST", token: undefined }]);
  await expect(fetch(link)).rejects.toThrow();

  env.JOUET_GITHUB_TOKEN = "";
  app.install("acme");
  const service = await serve();
  expect((await service.call(`/setup${link.search}`)).status).toBe(404);
  app.deliverTo(`${service.url}/api/github/webhooks`);
  give(repo, AUTO_LAND);
  await app.settled();
  const pr = repo.openPr({ labels: ["automerge"] });
  pr.check("test");
  await eventually(() => expect(checkOn(pr, "jouet / auto-land")?.state).toBe("success"));
  expect(sim.merges).toMatchObject([{ by: app.login }]);
});

test("without the state nobody sees the page or slips in an App, and a wrong code can be tried again", async () => {
  const { sim, setup, link, action, manifest, comeBack, path } = await settingUp("--host", "localhost");
  expect([link.hostname, action.pathname, manifest.hook_attributes]).toEqual([
    "127.0.0.1",
    "/settings/apps/new",
    undefined,
  ]);
  const code = sim.registerManifest(manifest);
  const refused = [await fetch(`${link.origin}/setup`), await comeBack(code, "guess"), await comeBack(code, "")];
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403]);
  expect(sim.requests).toEqual([]);
  expect([(await comeBack("wrong")).status, existsSync(path)]).toEqual([502, false]);
  expect([(await comeBack(code)).status, (await setup).code]).toEqual([200, 0]);
});

test("credentials are never overwritten, whether they were there before or came meanwhile", async () => {
  const { sim, jouet, setup, manifest, comeBack, path } = await settingUp(...PUBLIC);
  const saved = JSON.stringify({ id: 1, pem: "earlier" });
  write(path, saved);
  await comeBack(sim.registerManifest(manifest));
  expect(await setup).toMatchObject({ code: 1, stderr: expect.stringContaining("were not saved") });
  expect(await jouet("serve", "--setup", "--port", "0")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining(path),
  });
  expect(readFileSync(path, "utf8")).toBe(saved);
});

test("a set-up that could not work is refused before GitHub is involved, and one can be called off", async () => {
  const { jouet, setup, path } = await settingUp();
  for (const words of [
    ["--setup", "--public-url", "http://localhost:7424"],
    ["--setup", "--org", "a/b"],
    ["--org", "acme"],
  ])
    expect((await jouet("serve", "--port", "0", ...words)).code).toBe(2);
  setup.child.kill("SIGINT");
  expect([(await setup).code, existsSync(path)]).toEqual([130, false]);
});
