import { expect, test } from "vitest";
import { eventually, operator } from "../support/service.ts";

const AUTO_LAND = `
[automation.auto-land]
routine = "land"
args = ["--yes", "--label", "automerge"]
on = [{ github = "pr.changed", labels = ["automerge"] }]
report = "check"
`;

test("a labelled PR lands when its last check goes green, and its check says so", async () => {
  const { repo, sim, serve, runs } = await operator();
  repo.writeFile(".jouet/automations.toml", AUTO_LAND);
  const service = await serve();
  const pr = repo.openPr({ title: "Add a widget" });
  const job = pr.check("test", "in_progress");
  pr.label("automerge");
  const report = () => pr.headCommit.checks.runs.findLast(({ name }) => name === "jouet / auto-land");
  await eventually(() => expect(report()?.output.title, service.output.stdout).toBe("1 of 1 checks pending"));
  expect(sim.merges).toEqual([]);

  job.finish("success");
  await eventually(() => expect(report().output.title).toMatch(/^Merged/));
  expect(sim.merges).toMatchObject([{ sha: pr.sha, by: "jouet[bot]" }]);
  const merging = await eventually(async () => {
    const found = (await runs("acme/widgets/auto-land")).find(({ writes }) => writes);
    expect(found?.status).toBe("ok");
    return found;
  });
  expect(merging.writes).toMatchObject([
    { entry: expect.stringContaining("PUT /repos/acme/widgets/pulls/1/merge"), outcome: "200" },
  ]);
  expect((await service.stop()).code).toBe(0);
});
