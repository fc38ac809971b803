import { EXIT, JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import type { GitHub } from "../api/client.ts";
import type { GitHubHost } from "../api/host.ts";
import type { Discussion } from "./discussion.ts";
import { composeReply } from "./reply-text.ts";
import { resultsText, type ThreadResult, type ThreadResults } from "./results.ts";
import type { ReviewThread } from "./thread.ts";
import { isSameReply, postReply, type Reply, resolveThread } from "./writes.ts";

/** What is wanted for each thread. */
export interface ThreadAction {
  text: string | undefined;
  resolve: boolean;
  ignore_resolved: boolean;
  dry_run: boolean;
}

/** What is left to do for one thread. */
interface ThreadPlan {
  thread: ReviewThread;
  reply: Reply | undefined;
  resolve: boolean;
  alreadyReplied: boolean;
}

interface ThreadProgress {
  replied?: boolean;
  resolved?: boolean;
  url?: string;
  body?: string | undefined;
  failed?: string;
}

const planFor = (thread: ReviewThread, reply: Reply | undefined, answer: ThreadAction): ThreadPlan => {
  const wanted = thread.resolved && answer.ignore_resolved ? undefined : reply;
  const alreadyReplied = wanted !== undefined && isSameReply(thread.comments.at(-1), wanted);
  return {
    thread,
    reply: alreadyReplied ? undefined : wanted,
    resolve: answer.resolve && !thread.resolved,
    alreadyReplied,
  };
};

const resultOf = ({ thread, reply, resolve, alreadyReplied }: ThreadPlan, progress: ThreadProgress): ThreadResult => {
  const whyIdle = alreadyReplied ? "reply already posted" : "already resolved";
  return {
    id: thread.id,
    replied: progress.replied || undefined,
    already_replied: alreadyReplied || undefined,
    already_resolved: thread.resolved,
    resolved: progress.resolved || undefined,
    url: progress.url,
    body: progress.body,
    skipped: reply || resolve ? undefined : whyIdle,
    failed: progress.failed,
  };
};

const preview = ({ reply, resolve }: ThreadPlan): ThreadProgress => ({
  replied: Boolean(reply),
  resolved: resolve,
  body: reply?.body,
});

const carryOut = async (github: GitHub, { thread, reply, resolve }: ThreadPlan): Promise<ThreadProgress> => {
  const progress: ThreadProgress = {};
  try {
    if (reply) progress.url = await postReply(github, thread, reply);
    progress.replied = Boolean(reply);
    if (resolve) await resolveThread(github, thread);
    return { ...progress, resolved: resolve };
  } catch (error) {
    // The failure is returned, since throwing would lose the record of what was already written.
    if (!(error instanceof JouetError) || error.code !== "remote" || error.fatal) throw error;
    return { ...progress, failed: error.hint ? `${error.message}; ${error.hint}` : error.message };
  }
};

/** Replies to and resolves the threads one by one, and stops at the first that fails. */
export const answerThreads = async (
  host: GitHubHost,
  discussion: Discussion,
  threads: ReviewThread[],
  answer: ThreadAction,
): Promise<Outcome<ThreadResults>> => {
  const body = answer.text && (await composeReply(host, discussion, answer.text));
  const reply = body ? { body, author: discussion.viewer } : undefined;
  const github = await host.github();

  const results: ThreadResult[] = [];
  for (const thread of threads) {
    const plan = planFor(thread, reply, answer);
    const result = resultOf(plan, answer.dry_run ? preview(plan) : await carryOut(github, plan));
    results.push(result);
    if (result.failed) break;
  }

  const left = threads.slice(results.length).map(({ id }) => id);
  const json: ThreadResults = {
    repo: discussion.repo,
    pr: discussion.number,
    dry_run: answer.dry_run || undefined,
    results,
    not_attempted: left.length > 0 ? left : undefined,
  };
  return { exitCode: results.at(-1)?.failed ? EXIT.remote : EXIT.ok, json, text: resultsText(json) };
};
