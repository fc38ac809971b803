import type { GitHubHost } from "../api/host.ts";

export interface Comment {
  created_at?: string;
  body?: string;
  user?: { login?: string } | null;
}

/** The comment that started this run, if one did. */
export const startingComment = ({ event }: Pick<GitHubHost, "event">): Comment | undefined =>
  event?.name === "issue_comment" ? (event.payload as { comment?: Comment } | undefined)?.comment : undefined;
