import { groupBy } from "../../runtime/base/collections.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import { TransientError } from "../../runtime/github/api/failures.ts";
import * as is from "../../runtime/github/api/shape.ts";
import { type Fragments, type Lookup, lookUp, lookUpAtOnce } from "../../runtime/github/pr/batch.ts";
import type { Repo } from "./repo.ts";

/** One question, to be asked of many repositories or PRs. */
export interface BatchedQuery<Item, Value> {
  /** How many items share a request. */
  size: number;
  lookup(item: Item): Lookup;
  /** The shape of one item's answer. */
  shape: is.Shape<Value>;
  fragments?: Fragments;
}

/** A deadline in the past turns off a client's retries, whose pauses would delay the repositories behind it. */
export const WITHOUT_RETRIES = { deadline: 0 };

const isRateLimit = (error: unknown): boolean => error instanceof TransientError && error.kind === "rate limit";

/**
 * Reads many repositories of one account in few GraphQL requests. One broken repository fails the whole request that it
 * is in, so a request that fails is halved until that repository is alone, and it is left out from then on.
 */
export class BatchedReader {
  /** By the repository's ID. */
  readonly failures = new Map<number, { repo: Repo; error: unknown }>();
  readonly #github: GitHub;

  constructor(github: GitHub) {
    this.#github = github.with(WITHOUT_RETRIES);
  }

  /** The answer for each item, which is null if its repository is not found. It throws if the whole account fails. */
  async read<Item extends { repo: Repo }, Value>(
    items: Item[],
    query: BatchedQuery<Item, Value>,
  ): Promise<Map<Item, Value | null>> {
    const answers = new Map<Item, Value | null>();
    const { size, lookup, shape, fragments = () => ({}) } = query;

    const readBatch = async (given: Item[], isKnownToBeUp: boolean): Promise<void> => {
      const batch = given.filter(({ repo }) => !this.failures.has(repo.id));
      const [first] = batch;
      if (!first) return;
      const groups = [...groupBy(batch, ({ repo }) => repo.id).values()];
      try {
        const ask = groups.length === 1 ? lookUp : lookUpAtOnce;
        const results = await ask(this.#github, batch.map(lookup), fragments);
        for (const [at, { value, request }] of results.entries())
          answers.set(batch[at] as Item, is.checked(is.nullable(shape), value, request));
      } catch (error) {
        if (isRateLimit(error) || this.#github.connection.signal.aborted) throw error;
        if (groups.length === 1) return void this.failures.set(first.repo.id, { repo: first.repo, error });
        // In an outage, halving would only send two more requests for each repository.
        if (!isKnownToBeUp) await this.#github.query("{__typename}");
        const half = Math.ceil(groups.length / 2);
        for (const part of [groups.slice(0, half), groups.slice(half)]) await readBatch(part.flat(), true);
      }
    };

    for (let from = 0; from < items.length; from += size) await readBatch(items.slice(from, from + size), false);
    return answers;
  }
}
