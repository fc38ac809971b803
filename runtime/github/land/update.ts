import { JouetError } from "../../errors.ts";
import { neededPermission, PassingFailure, refusalMessage } from "../failures.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { prRef } from "../target.ts";
import { patiently } from "./assess.ts";
import type { Landing } from "./landing.ts";
import { refusedByGitHub } from "./refusal.ts";

const POLL_MS = 1000;
const POLLS = 60;

/** Merges the base into the judged head, and pins the head that comes of it. */
export const updateBranch = async (landing: Landing, pr: Snapshot): Promise<void> => {
  const { host } = landing;
  const github = await host.github();
  const path = `/repos/${pr.repo}/pulls/${pr.number}`;
  // If the answer is lost, the head shows whether it was done.
  const answer = await github
    .write("PUT", `${path}/update-branch`, { expected_head_sha: pr.headOid })
    .catch((error: unknown) => {
      if (!(error instanceof PassingFailure) || error.kind === "rate limit") throw error;
    });
  if (answer && answer.status >= 300 && answer.status < 500) {
    throw refusedByGitHub(host, pr, "update", refusalMessage(answer.body), neededPermission(answer.headers));
  }

  for (let polls = 0; polls < POLLS; polls++) {
    const head = (await patiently(landing, () => github.find<{ head: { sha: string } }>(path)))?.head.sha;
    if (!head) throw new JouetError("not_found", `${prRef(pr)} does not exist`);
    if (head !== pr.headOid) {
      landing.updates.set(head, pr.headOid);
      landing.pinned = head;
      return;
    }
    await host.clock.sleep(POLL_MS, host.signal);
  }
  throw new JouetError("remote", `GitHub did not update ${prRef(pr)} within ${POLLS}s`);
};
