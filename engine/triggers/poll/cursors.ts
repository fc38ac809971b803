import { Cursors } from "../../automation/cursors.ts";
import type { FeedCursor } from "./feeds.ts";
import type { PrCursor } from "./pr-changes.ts";

export interface PollCursor {
  /** How often it has moved. It is only moved from the version that was read. */
  version: number;
  repo?: string;
  feed?: FeedCursor;
  prs?: PrCursor;
  /** When the trigger was first known, until each of its repositories has a cursor. */
  since?: number;
}

/** `KEY EVENT` for a trigger, and `KEY EVENT REPOSITORY-ID` for each repository that it looks at. */
export const pollCursors = new Cursors<PollCursor>("poll");
