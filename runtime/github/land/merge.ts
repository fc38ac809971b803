import { JouetError } from "../../errors.ts";
import type { GitHub } from "../client.ts";
import type { Answer } from "../exchange.ts";
import { graphqlFailure, neededPermission, PassingFailure, refusalMessage, unexpectedStatus } from "../failures.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { prRef } from "../target.ts";
import { patiently, type Ready } from "./assess.ts";
import type { Landing } from "./landing.ts";
import { messageFields } from "./message.ts";
import { refusedByGitHub } from "./refusal.ts";

export type Sent =
  | { kind: "merged"; commit: string | undefined }
  | { kind: "queued" }
  /** GitHub did nothing, for a reason that a fresh look may clear or explain. */
  | { kind: "again"; refusal: JouetError }
  /** GitHub's last word, unless it is only that someone else merged it first. */
  | { kind: "unmergeable"; refusal: JouetError }
  /** No telling whether it was done. */
  | { kind: "unclear"; failure: PassingFailure };

interface AsyncMerge {
  status?: string;
  details?: { uuid?: string; sha?: string; message?: string };
}

const ASYNC_POLL_MS = 1000;
const ASYNC_POLLS = 600;
const PASSING_REFUSAL =
  /base branch was modified|head branch was modified|merge already in progress|already (in the queue|queued)/i;

const refusalOf = ({ host }: Landing, pr: Snapshot, answer: Answer): Sent => {
  const { status, body, headers } = answer;
  if (status >= 500) throw unexpectedStatus(answer);
  if (status === 404) {
    throw new JouetError("not_found", `${prRef(pr)} does not exist, or the token may not write to it`, {
      hint: "the token needs `contents: write` and `pull-requests: write`",
    });
  }
  const said = (body as AsyncMerge | null)?.details?.message ?? refusalMessage(body);
  const refusal = refusedByGitHub(host, pr, "merge", said, neededPermission(headers));
  if (status === 409 || PASSING_REFUSAL.test(said)) return { kind: "again", refusal };
  if (status === 405) return { kind: "unmergeable", refusal };
  throw refusal;
};

const mergeFields = async ({ options }: Landing, ready: Ready): Promise<object> => ({
  merge_method: options.method,
  sha: ready.pr.headOid,
  ...(await messageFields(options, ready)),
});

const mergeDirectly = async (landing: Landing, github: GitHub, ready: Ready): Promise<Sent> => {
  const { pr } = ready;
  const fields = await mergeFields(landing, ready);
  const answer = await github.write("PUT", `/repos/${pr.repo}/pulls/${pr.number}/merge`, fields);
  if (answer.status !== 200) return refusalOf(landing, pr, answer);
  const { merged, sha } = answer.body as { merged?: boolean; sha?: string };
  if (merged) return { kind: "merged", commit: sha };
  return { kind: "unclear", failure: new PassingFailure("outage", `GitHub did not say that it merged ${prRef(pr)}`) };
};

const ENQUEUE =
  "mutation($id:ID!,$head:GitObjectID!){enqueuePullRequest(input:{pullRequestId:$id,expectedHeadOid:$head}){mergeQueueEntry{id}}}";

const enqueue = async ({ host }: Landing, github: GitHub, { pr }: Ready): Promise<Sent> => {
  const { data, errors } = await github.graphql(ENQUEUE, { id: pr.id, head: pr.headOid }, { writes: true });
  if (data && errors.length === 0) return { kind: "queued" };
  const failure = graphqlFailure(errors);
  if (failure instanceof PassingFailure) return { kind: "unclear", failure };
  if (errors.length === 0)
    return { kind: "unclear", failure: new PassingFailure("outage", "GitHub's answer holds no data") };
  const said = errors.map(({ message }) => message).join("; ");
  const refusal = refusedByGitHub(host, pr, "queue", said);
  if (PASSING_REFUSAL.test(said) || /expected.?head/i.test(said)) return { kind: "again", refusal };
  throw refusal;
};

/** The only way to merge a PR in a native stack. Being accepted means nothing yet: the rules are checked afterwards. */
const mergeStacked = async (landing: Landing, github: GitHub, ready: Ready): Promise<Sent> => {
  const { host } = landing;
  const { pr } = ready;
  const path = `/repos/${pr.repo}/pulls/${pr.number}/merge-async`;
  const fields =
    pr.queue === "none"
      ? { ...(await mergeFields(landing, ready)), merge_action: "direct_merge" }
      : { sha: pr.headOid, merge_action: "merge_queue" };
  const answer = await github.write("PUT", path, fields);
  let state = answer.body as AsyncMerge | undefined;
  const uuid = state?.details?.uuid;
  // A 409 here names a request that is already pending, perhaps ours from before a lost answer.
  if (answer.status >= 300 && !(answer.status === 409 && uuid)) return refusalOf(landing, pr, answer);

  for (let polls = 0; uuid && state?.status === "pending" && polls < ASYNC_POLLS; polls++) {
    await host.clock.sleep(ASYNC_POLL_MS, host.signal);
    state = await patiently(landing, async () => (await host.github()).find<AsyncMerge>(`${path}/${uuid}`));
  }
  if (state?.status === "merged") return { kind: "merged", commit: state.details?.sha };
  if (state?.status === "enqueued") return { kind: "queued" };
  if (state?.status !== "failed")
    throw new JouetError("remote", `GitHub took the request to merge ${prRef(pr)} and has not finished it`);
  return refusalOf(landing, pr, { ...answer, status: 405, body: state });
};

/** Sends one merge for the judged head, and never a second on the same judgement. */
export const sendMerge = async (landing: Landing, ready: Ready): Promise<Sent> => {
  const { pr } = ready;
  // With no time to wait out a rate limit, the client cannot resend on a judgement that has gone stale.
  const github = (await landing.host.github()).with({ deadline: 0 });
  const direct = pr.queue === "none" ? mergeDirectly : enqueue;
  try {
    return await (pr.stackedOn ? mergeStacked : direct)(landing, github, ready);
  } catch (error) {
    if (!(error instanceof PassingFailure)) throw error;
    return error.kind === "rate limit" ? { kind: "again", refusal: error } : { kind: "unclear", failure: error };
  }
};
