import type { Host } from "../../base/host.ts";

export interface Comment {
  created_at?: string;
  body?: string;
  user?: { login?: string } | null;
}

/** The comment that started this run, if one did. */
export const startingComment = ({ event }: Pick<Host, "event">): Comment | undefined =>
  event?.name === "issue_comment" ? (event.payload as { comment?: Comment } | undefined)?.comment : undefined;
