import { expect, test } from "vitest";
import { ROOT, start } from "./support/cli.ts";

test("a newcomer with no account watches a PR go from red to landed", async () => {
  const { code, stdout, stderr } = await start(process.execPath, ["--import", "tsx", "scripts/demo/index.ts"], {
    cwd: ROOT,
    env: { PATH: process.env.PATH },
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/\$ joue pr-next\n.*checks_failing.*\$ joue land --yes\n.*merged acme\/widgets#7/s);
  expect(stdout).toMatch(/\$ joue queue .*testing #1, #2.*ejected #7: test failed/s);
  expect(stdout).toMatch(/\$ jouet serve .*checks pending.*Merged.*merged acme\/widgets#8/s);
});
