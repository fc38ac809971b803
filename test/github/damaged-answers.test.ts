import { expect, test } from "vitest";
import { session } from "../support/session.ts";

/** The path of every field in an answer. Of a list, the first item stands for all. */
const pathsIn = (value, path = []) => {
  if (typeof value !== "object" || value === null) return [];
  const keys = Array.isArray(value) ? Object.keys(value).slice(0, 1) : Object.keys(value);
  return keys.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
};

const DAMAGES = {
  missing: (holder, key) => delete holder[key],
  mistyped: (holder, key) => {
    holder[key] = typeof holder[key] === "number" ? "seven" : 7;
  },
};

/** Runs the situation afresh, with `change` applied to the parsed body of each answer. */
const play = async ({ arrange, command }, change) => {
  const given = session();
  arrange(given);
  let count = 0;
  const transport = async (request, signal) => {
    const response = await given.sim.transport(request, signal);
    if (!response.headers["content-type"]?.includes("json")) return response;
    const body = JSON.parse(response.body);
    change(body, count++);
    return { ...response, body: JSON.stringify(body) };
  };
  const run = await given.jouet(...command, { transport }).catch((error) => ({ text: `crashed: ${error}`, notes: [] }));
  return { ...run, sim: given.sim };
};

const SITUATIONS = {
  "pr threads": {
    arrange: ({ repo }) => {
      const pr = repo.openPr({ head: "feature" });
      pr.thread({ side: "left" });
      pr.review("commented", { body: "Nearly" });
      pr.comment("Thanks");
    },
    command: ["pr threads", "feature", "--include-reviews", "--context", "1"],
  },
  "pr status": {
    arrange: ({ sim, repo }) => {
      sim.token("token", { admin: true, fineGrained: true });
      repo.protect("main", { checks: ["test"] });
      const pr = repo.openPr({ reviewers: ["mona"] });
      pr.check("test", "failure");
    },
    command: ["pr status", "--search", "is:open"],
  },
  "pr land": {
    arrange: ({ repo }) => {
      repo.ruleset("main", { checks: ["test"], reviews: 1 });
      const pr = repo.openPr({ labels: ["automerge"] });
      pr.check("test");
      pr.review("approved");
    },
    command: ["pr land", 1, "--yes", "--label", "automerge", "--delete-branch"],
  },
  "wait run": {
    arrange: ({ repo }) => repo.openPr().workflowRun({ id: 9 }).job("test", "failure"),
    command: ["wait run", 9],
  },
};

test.each(Object.entries(SITUATIONS))(
  "%s: a missing or mistyped field is either not needed or named, and never a crash or an outage",
  async (_, situation) => {
    const answers = [];
    const healthy = await play(situation, (body) => answers.push(pathsIn(body)));
    expect(healthy.text).not.toMatch(/crashed|jouet:/);

    const faults = [];
    let named = 0;
    for (const [at, paths] of answers.entries()) {
      for (const path of paths) {
        for (const [kind, damage] of Object.entries(DAMAGES)) {
          const { text, notes } = await play(situation, (body, count) => {
            if (count === at)
              damage(
                path.slice(0, -1).reduce((holder, key) => holder[key], body),
                path.at(-1),
              );
          });
          const said = [text, ...notes].join("\n");
          if (said.includes("GitHub's answer to ")) named++;
          if (/crashed|cannot reach|still trying|undefined|NaN/.test(said))
            faults.push(`${kind} ${path.join(".")}: ${said}`);
        }
      }
    }
    expect(faults).toEqual([]);
    expect(named).toBeGreaterThan(10);
  },
);

test.each(["labels", "reviewDecision", "baseRef"])("a PR that comes without `%s` is not merged", async (field) => {
  const { code, text, sim } = await play(SITUATIONS["pr land"], (body) => delete body.data?.l0?.pullRequest[field]);
  expect([code, text]).toEqual([5, expect.stringContaining(`the query for acme/widgets#1 has no \`${field}\``)]);
  expect(sim.requests).toHaveLength(1);
});

test("a merge whose answer cannot be read is looked up, and not sent again", async () => {
  const { json, sim } = await play(SITUATIONS["pr land"], (body) => delete body.merged);
  expect([json.result, sim.sent({ method: "PUT" }).length]).toEqual(["merged", 1]);
});
