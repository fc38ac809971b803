import { randomBytes } from "node:crypto";
import { messageOf } from "../../runtime/base/errors.ts";
import { cleanUp } from "./clean-up.ts";
import type { Facts } from "./inspect.ts";
import { type Attempt, compare, type Outcome } from "./outcome.ts";
import { simulateScratch } from "./simulated.ts";
import { type Situation, unmetNeeds } from "./situation.ts";
import { Stage } from "./stage.ts";
import { Target } from "./target.ts";

/** Octokit's errors give GitHub's words, and not what was asked. */
export const explain = (error: unknown): string => {
  const { request, status } = error as { request?: { method: string; url: string }; status?: number };
  return `${request ? `${request.method} ${request.url} (${status}): ` : ""}${messageOf(error)}`;
};

/** No branch can be made in a repository that has no commit. */
const ensureFirstCommit = async ({ admin, name }: Target): Promise<void> => {
  if ((await admin.rest.repos.listBranches({ ...name, per_page: 1 })).data.length > 0) return;
  const content = Buffer.from("A scratch repository for jouet's live suite.\n").toString("base64");
  await admin.rest.repos.createOrUpdateFileContents({ ...name, path: "README.md", message: "Start", content });
};

const attempt = async (situation: Situation, stage: Stage): Promise<Attempt> => {
  try {
    await stage.prepare();
    return { seen: await situation.observe(stage), notes: stage.notes };
  } catch (error) {
    return { error: explain(error) };
  }
};

const attemptOnSimulator = async (situation: Situation, real: Target, facts: Facts, id: string): Promise<Attempt> => {
  const { settings, repo, close } = await simulateScratch(real.settings.repo, facts);
  const stage = new Stage(new Target(settings, real.signal), { ...facts, defaultBranch: repo.defaultBranch }, id);
  return attempt(situation, stage).finally(close);
};

/** Runs each situation on the target and on a simulator like it. Whatever happens in one, the target is cleaned up. */
export async function* runSuite(target: Target, facts: Facts, situations: Situation[]): AsyncGenerator<Outcome> {
  const run = randomBytes(3).toString("hex");
  await ensureFirstCommit(target);
  await cleanUp(target, facts.defaultBranch);
  for (const situation of situations) {
    const { name, question } = situation;
    const unmet = unmetNeeds(situation, facts);
    if (unmet.length > 0) {
      yield { name, question, status: "not asked", details: [`  it needs ${unmet.join(" and ")}`] };
      continue;
    }
    const id = `${run}-${name}`;
    try {
      const [real, simulated] = await Promise.all([
        attempt(situation, new Stage(target, facts, id)),
        attemptOnSimulator(situation, target, facts, id).catch((error: unknown) => ({ error: explain(error) })),
      ]);
      target.signal.throwIfAborted();
      yield compare(situation, real, simulated);
    } finally {
      await cleanUp(target, facts.defaultBranch);
    }
  }
}
