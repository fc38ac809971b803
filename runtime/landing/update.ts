import { JouetError } from "../base/errors.ts";
import type { GitHub } from "../github/api/client.ts";
import { neededPermission, refusalMessage, TransientError } from "../github/api/failures.ts";
import * as is from "../github/api/shape.ts";
import { prRef } from "../github/api/target.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import { readWithRetries } from "./assess.ts";
import { UpdateCommits } from "./history/update-commit.ts";
import type { Landing } from "./landing.ts";
import { refusedByGitHub } from "./refusal.ts";

const POLL_MS = 1000;
const POLLS = 60;
/** The head moved, or someone else updated it first. */
const OVERTAKEN = /expected.head.sha|no new commits/i;

const RestPr = is.object({ head: is.object({ sha: is.string }) });

const awaitNewHead = async (landing: Landing, github: GitHub, pr: Snapshot): Promise<string> => {
  const { host } = landing;
  const path = `/repos/${pr.repo}/pulls/${pr.number}`;
  for (let polls = 0; polls < POLLS; polls++) {
    const head = (await readWithRetries(landing, () => github.find(path, RestPr)))?.head.sha;
    if (!head) throw new JouetError("not_found", `${prRef(pr)} does not exist`);
    if (head !== pr.headOid) return head;
    await host.clock.sleep(POLL_MS, host.signal);
  }
  throw new JouetError("remote", `GitHub did not update ${prRef(pr)} within ${POLLS}s`);
};

/**
 * Merges the base into the judged head, and pins the head that comes of it.
 * Gives GitHub's refusal where a fresh look may clear or explain it.
 */
export const updateBranch = async (landing: Landing, pr: Snapshot): Promise<JouetError | undefined> => {
  const { host } = landing;
  const github = await host.github();
  landing.pinnedHead = pr.headOid;
  // If the answer is lost, the head shows whether it was done.
  const answer = await github
    .write("PUT", `/repos/${pr.repo}/pulls/${pr.number}/update-branch`, { expected_head_sha: pr.headOid })
    .catch((error: unknown) => {
      if (!(error instanceof TransientError) || error.kind === "rate limit") throw error;
    });
  if (answer && answer.status >= 300 && answer.status < 500) {
    const said = refusalMessage(answer.body);
    const refusal = refusedByGitHub(host, pr, "update", said, neededPermission(answer.headers));
    if (OVERTAKEN.test(said)) return refusal;
    throw refusal;
  }

  const head = await awaitNewHead(landing, github, pr);
  // GitHub does not say which commit an update made, and anyone's push can get in ahead of it.
  if ((await readWithRetries(landing, () => new UpdateCommits(github, pr).headBefore(head))) === pr.headOid) {
    landing.updates.set(head, pr.headOid);
    landing.pinnedHead = head;
  }
  return undefined;
};
