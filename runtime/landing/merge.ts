import { JouetError } from "../base/errors.ts";
import type { GitHub } from "../github/api/client.ts";
import type { GitHubResponse } from "../github/api/exchange.ts";
import {
  graphqlFailure,
  neededPermission,
  refusalMessage,
  TransientError,
  unexpectedStatus,
} from "../github/api/failures.ts";
import * as is from "../github/api/shape.ts";
import { prRef } from "../github/api/target.ts";
import type { Snapshot } from "../github/pr/snapshot.ts";
import { type ReadyPr, readWithRetries } from "./assess.ts";
import type { LandingHost } from "./host.ts";
import type { Landing } from "./landing.ts";
import { messageFields } from "./message/fields.ts";
import { refusedByGitHub } from "./refusal.ts";

/** What came of one request to merge. */
export type MergeResult =
  | { kind: "merged"; commit: string | undefined }
  | { kind: "queued" }
  /** GitHub did nothing, for a reason that a fresh look may clear or explain. */
  | { kind: "retry"; refusal: JouetError }
  /** A final refusal, unless its cause is that someone else merged the PR first. */
  | { kind: "unmergeable"; refusal: JouetError }
  /** The response was lost or was a server error, so the merge may have been made. */
  | { kind: "unclear"; failure: TransientError }
  /** GitHub answered, but the answer cannot be read. It may have been done, and is not tried again. */
  | { kind: "unreadable"; error: is.UnreadableResponseError };

const Merged = is.object({ merged: is.boolean, sha: is.nullish(is.string) });

const AsyncDetails = is.object({
  uuid: is.nullish(is.string),
  sha: is.nullish(is.string),
  message: is.nullish(is.string),
});
const AsyncMerge = is.object({ status: is.string, details: is.nullish(AsyncDetails) });
type AsyncMerge = is.Infer<typeof AsyncMerge>;

const Enqueued = is.object({ enqueuePullRequest: is.object({ mergeQueueEntry: is.nullable(is.object({})) }) });

const ASYNC_POLL_MS = 1000;
const ASYNC_POLLS = 600;
const TRANSIENT_REFUSAL =
  /base branch was modified|head branch was modified|merge already in progress|already (in the queue|queued)/i;

const refusalOf = ({ host }: Landing, pr: Snapshot, answer: GitHubResponse): MergeResult => {
  const { status, body, headers } = answer;
  if (status >= 500) throw unexpectedStatus(answer);
  if (status === 404) {
    throw new JouetError("not_found", `${prRef(pr)} does not exist, or the token may not write to it`, {
      hint: "the token needs `contents: write` and `pull-requests: write`",
    });
  }
  const said = (is.fits(AsyncMerge, body) && body.details?.message) || refusalMessage(body);
  const refusal = refusedByGitHub(host, pr, "merge", said, neededPermission(headers));
  if (status === 409 || TRANSIENT_REFUSAL.test(said)) return { kind: "retry", refusal };
  if (status === 405) return { kind: "unmergeable", refusal };
  throw refusal;
};

const mergeFields = async ({ options }: Landing, { pr, details }: ReadyPr): Promise<object> => ({
  merge_method: options.method,
  sha: pr.headOid,
  ...(await messageFields(options, pr, details)),
});

const mergeDirectly = async (landing: Landing, github: GitHub, ready: ReadyPr): Promise<MergeResult> => {
  const { pr } = ready;
  const fields = await mergeFields(landing, ready);
  const path = `/repos/${pr.repo}/pulls/${pr.number}/merge`;
  const answer = await github.write("PUT", path, fields);
  if (answer.status !== 200) return refusalOf(landing, pr, answer);
  const { merged, sha } = is.checked(Merged, answer.body, `PUT ${path}`);
  if (merged) return { kind: "merged", commit: sha ?? undefined };
  return { kind: "unclear", failure: new TransientError("outage", `GitHub did not say that it merged ${prRef(pr)}`) };
};

const ENQUEUE =
  "mutation($id:ID!,$head:GitObjectID!){enqueuePullRequest(input:{pullRequestId:$id,expectedHeadOid:$head}){mergeQueueEntry{id}}}";

const enqueue = async ({ host }: Landing, github: GitHub, { pr }: ReadyPr): Promise<MergeResult> => {
  const { data, errors } = await github.graphql(ENQUEUE, { id: pr.id, head: pr.headOid }, { writes: true });
  if (data && errors.length === 0) {
    is.checked(Enqueued, data, "the mutation `enqueuePullRequest`");
    return { kind: "queued" };
  }
  const failure = graphqlFailure(errors);
  if (failure instanceof TransientError) return { kind: "unclear", failure };
  if (errors.length === 0)
    return { kind: "unclear", failure: new TransientError("outage", "GitHub's answer holds no data") };
  const said = errors.map(({ message }) => message).join("; ");
  const refusal = refusedByGitHub(host, pr, "queue", said);
  if (TRANSIENT_REFUSAL.test(said) || /expected.?head/i.test(said)) return { kind: "retry", refusal };
  throw refusal;
};

/** The only way to merge a PR in a native stack. Being accepted means nothing yet: the rules are checked afterwards. */
const mergeStacked = async (landing: Landing, github: GitHub, ready: ReadyPr): Promise<MergeResult> => {
  const { host } = landing;
  const { pr } = ready;
  const path = `/repos/${pr.repo}/pulls/${pr.number}/merge-async`;
  const fields =
    pr.queue === "none"
      ? { ...(await mergeFields(landing, ready)), merge_action: "direct_merge" }
      : { sha: pr.headOid, merge_action: "merge_queue" };
  const answer = await github.write("PUT", path, fields);
  // A 409 here names a request that is already pending, perhaps ours from before a lost answer.
  const isPending = answer.status === 409 && is.fits(AsyncMerge, answer.body) && answer.body.details?.uuid;
  if (answer.status >= 300 && !isPending) return refusalOf(landing, pr, answer);
  let state: AsyncMerge | undefined = is.checked(AsyncMerge, answer.body, `PUT ${path}`);
  const uuid = state.details?.uuid;

  for (let polls = 0; uuid && state?.status === "pending" && polls < ASYNC_POLLS; polls++) {
    await host.clock.sleep(ASYNC_POLL_MS, host.signal);
    state = await readWithRetries(landing, async () => (await host.github()).find(`${path}/${uuid}`, AsyncMerge));
  }
  if (state?.status === "merged") return { kind: "merged", commit: state.details?.sha ?? undefined };
  if (state?.status === "enqueued") return { kind: "queued" };
  if (state?.status !== "failed")
    throw new JouetError("remote", `GitHub took the request to merge ${prRef(pr)} and has not finished it`);
  return refusalOf(landing, pr, { ...answer, status: 405, body: state });
};

/** Two merges into one base at once would each have been judged without the other. */
export const exclusively = <T>({ exclusive }: LandingHost, pr: Snapshot, work: () => Promise<T>): Promise<T> =>
  exclusive ? exclusive(`${pr.repo.toLowerCase()}:${pr.base}`, work) : work();

/** Sends one merge for the judged head, and never a second on the same judgement. */
export const sendMerge = async (landing: Landing, ready: ReadyPr): Promise<MergeResult> => {
  const { pr } = ready;
  // With no time to wait out a rate limit, the client cannot resend on a judgement that has gone stale.
  const github = (await landing.host.github()).with({ deadline: 0 });
  const direct = pr.queue === "none" ? mergeDirectly : enqueue;
  try {
    return await (pr.stackedOn ? mergeStacked : direct)(landing, github, ready);
  } catch (error) {
    if (error instanceof is.UnreadableResponseError) return { kind: "unreadable", error };
    if (!(error instanceof TransientError)) throw error;
    return error.kind === "rate limit" ? { kind: "retry", refusal: error } : { kind: "unclear", failure: error };
  }
};
