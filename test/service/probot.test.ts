import { pino } from "pino";
import { Probot } from "probot";
import { expect, test, vi } from "vitest";
import { PlainOctokit } from "../../service/github/probot.ts";

test("a write through Probot that meets a rate limit is not taken up by its throttle", async () => {
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) - 1) };
  const fetch = vi.fn(async () => Response.json({ message: "API rate limit exceeded" }, { status: 403, headers }));
  const write = vi.fn();
  const log = pino({ level: "warn" }, { write });
  const probot = new Probot({
    githubToken: "none",
    baseUrl: "http://127.0.0.1",
    log,
    request: { fetch },
    Octokit: PlainOctokit,
  });
  const octokit = await (await probot.ready()).auth();
  await expect(octokit.request("POST /repos/acme/widgets/issues")).rejects.toMatchObject({ status: 403 });
  expect(fetch).toHaveBeenCalledOnce();
  expect(write.mock.calls.join()).not.toContain("quota exhausted");
});
