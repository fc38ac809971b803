import { type GitHub, HAS_ANSWERED, nextLink } from "./client.ts";
import { unexpectedStatus } from "./failures.ts";
import { checked, type Shape } from "./shape.ts";

interface KeptPage {
  etag: string | undefined;
  body: unknown;
  next: string | undefined;
}

/** By the address of each page that was read. */
export type PageTags = Record<string, { etag?: string | undefined; next?: string | undefined }>;

export type ConditionalRead<Body> =
  { status: "read"; pages: Body[]; hasChanged: boolean } | { status: "refused"; error: Error; isMissing: boolean };

/** A reader for REST resources that are polled, which sends their ETags. An unchanged page is a 304, which costs no rate limit. */
export class ConditionalReader {
  readonly #pages: Map<string, KeptPage>;

  /** A reader that is given another's `tags` can tell what has changed since, and has no body for what has not. */
  constructor(tags: PageTags = {}) {
    this.#pages = new Map(Object.entries(tags).map(([url, { etag, next }]) => [url, { etag, next, body: undefined }]));
  }

  get tags(): PageTags {
    return Object.fromEntries([...this.#pages].map(([url, { etag, next }]) => [url, { etag, next }]));
  }

  async read<Body>(github: GitHub, path: string, shape: Shape<Body>): Promise<ConditionalRead<Body>> {
    const fresh = new Map<string, KeptPage>();
    let hasChanged = false;
    for (let url: string | undefined = path; url && !fresh.has(url); ) {
      const kept = this.#pages.get(url);
      const answer = await github.get(url, { etag: kept?.etag });
      if (answer.status >= 500) throw unexpectedStatus(answer, url);
      const isUnchanged = answer.status === 304 && kept;
      if (!isUnchanged && answer.status !== 200) {
        return { status: "refused", error: unexpectedStatus(answer, url), isMissing: answer.status === 404 };
      }
      const page: KeptPage = isUnchanged
        ? kept
        : { etag: answer.headers.etag, body: checked(shape, answer.body, `GET ${url}`), next: nextLink(answer) };
      hasChanged ||= !isUnchanged;
      fresh.set(url, page);
      url = page.next;
    }
    // The pages are remembered only now, so that a failure half way does not swallow a change.
    for (const [url, page] of fresh) this.#pages.set(url, page);
    github.memory.set(HAS_ANSWERED, true);
    return { status: "read", pages: [...fresh.values()].map(({ body }) => body as Body), hasChanged };
  }
}
