import { GHOST } from "./actor.ts";
import type { GitHub } from "./client.ts";
import * as is from "./shape.ts";

/** Asked of GitHub, since an event's `author_association` also calls people members who can only read. */
export const hasWriteAccess = async (github: GitHub, repo: string, login: string): Promise<boolean> => {
  if (login === GHOST) return false;
  const answer = await github.find(
    `/repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`,
    is.object({ permission: is.string }),
  );
  return ["admin", "maintain", "write"].includes(answer?.permission ?? "");
};
