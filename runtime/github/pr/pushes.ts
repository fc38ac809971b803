import { Actor, GHOST } from "../api/actor.ts";
import { type GitHub, nextLink } from "../api/client.ts";
import { unexpectedStatus } from "../api/failures.ts";
import * as is from "../api/shape.ts";
import { encodePath } from "../api/target.ts";

export interface Push {
  before: string;
  after: string;
  at: string;
  by: string;
}

const Activity = is.array(
  is.object({ before: is.string, after: is.string, timestamp: is.time, actor: is.optional(Actor) }),
);

/**
 * A branch's pushes by GitHub's own record, newest first, back to the first one before `since`.
 * Undefined when the token may not see them, as with a private fork.
 */
export const readPushes = async (
  github: GitHub,
  repo: string,
  branch: string,
  since = Infinity,
): Promise<Push[] | undefined> => {
  const pushes: Push[] = [];
  // Fixtures match on this very path, with its slashes unescaped.
  let url: string | undefined = `/repos/${repo}/activity?ref=refs/heads/${encodePath(branch)}&per_page=100`;
  while (url) {
    const answer = await github.get(url);
    if (answer.status === 403 || answer.status === 404) return undefined;
    if (answer.status !== 200) throw unexpectedStatus(answer, url);
    const page: Push[] = is.checked(Activity, answer.body, `GET ${url}`).map(({ before, after, timestamp, actor }) => ({
      before,
      after,
      at: timestamp,
      by: actor?.login ?? GHOST,
    }));
    pushes.push(...page);
    url = page.some(({ at }) => Date.parse(at) < since) ? undefined : nextLink(answer);
  }
  return pushes;
};
