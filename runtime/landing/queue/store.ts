import { isDeepStrictEqual } from "node:util";
import { documentIn, messageWith } from "../../github/pr/queue-branches.ts";
import {
  type Branches,
  baseOf,
  candidateBranch,
  createCommit,
  type GitCommit,
  type QueueBranch,
  stateBranch,
  swapBranch,
} from "./branches.ts";
import { emptyState, isIdle, QueueState } from "./plan/state.ts";
import type { Queue } from "./queue.ts";

/** The queue's state, which is the message of one commit. Of two passes that change it at once, only one succeeds. */
export class StateStore {
  state: QueueState;
  /** The commit that holds it, unless there is nothing to remember. */
  sha: string | undefined;
  readonly tip: GitCommit;
  /** This base's other branches, as they were read. */
  readonly branches: QueueBranch[];
  readonly #queue: Queue;
  readonly #repositoryId: string;
  readonly #written: Set<string>;

  /** `written` is given each commit that this pass tries to save. */
  constructor(queue: Queue, { all, repositoryId }: Branches, tip: GitCommit, written: Set<string>) {
    const own = all.find(({ name }) => name === stateBranch(queue.base));
    this.#queue = queue;
    this.#repositoryId = repositoryId;
    this.#written = written;
    this.tip = tip;
    this.sha = own?.sha;
    // A state that cannot be read is started afresh, which costs only the tests that were under way.
    this.state = (own && documentIn(own.message, QueueState)) ?? emptyState(queue.options.label, tip.tree);
    this.branches = all.filter((branch) => baseOf(branch) === queue.base && branch !== own);
  }

  /** Saves the state and creates the new candidates' branches, in one step. False means that another pass was first. */
  async save(state: QueueState, built: string[] = []): Promise<boolean> {
    const { github, repo, base } = this.#queue;
    const isUnchanged = isIdle(state) ? this.sha === undefined : isDeepStrictEqual(state, this.state);
    if (!isUnchanged) {
      const message = messageWith(`The state of the queue for ${base}`, state);
      const to = isIdle(state)
        ? undefined
        : await createCommit(github, repo, { message, tree: this.tip.tree, parents: [this.tip.sha] });
      if (to) this.#written.add(to);
      const created = built.map((sha) => ({ name: candidateBranch(base, sha), to: sha }));
      const swap = { name: stateBranch(base), from: this.sha, to };
      if (!(await swapBranch(github, repo, this.#repositoryId, swap, created))) return false;
      this.sha = to;
    }
    this.state = state;
    return true;
  }
}
