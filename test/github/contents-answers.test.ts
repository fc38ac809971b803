import { expect, test } from "vitest";
import { readThroughApi } from "../../runtime/routine/plugins/api.ts";
import { remoteSource } from "../../runtime/routine/sources/remote.ts";
import { session } from "../support/session.ts";

const answering = (body) => {
  const { sim, repo, host } = session();
  sim.fault({ when: { path: /\/contents/ }, respond: { status: 200, body } });
  return { github: host().github, repo: repo.fullName };
};

test.each([
  [[{ type: "file" }], "has no `[0].name`"],
  [{ message: "hello" }, "is an object, not a list"],
])("a listing of a repository's routines that cannot be read is named: %j", async (body, fault) => {
  const { github, repo } = answering(body);
  await expect(remoteSource(github, repo, undefined).names()).rejects.toThrow(fault);
});

test("a file in the place of the routines' folder holds none", async () => {
  const { repo, host } = session();
  repo.writeFile(".jouet/routines", "text");
  expect(await remoteSource(host().github, repo.fullName, undefined).names()).toEqual([]);
});

test("a listing of a plugin's files that cannot be read is named", async () => {
  const { github, repo } = answering([{ type: "file", size: 1 }]);
  await expect(readThroughApi(await github(), repo, { rev: "a".repeat(40) })).rejects.toThrow("has no `[0].name`");
});
