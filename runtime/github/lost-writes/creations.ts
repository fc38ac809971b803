// Writes that add something to a conversation or a repository, and would add a second if they were sent again.
import * as is from "../api/shape.ts";
import { sameText, showsFields } from "./compare.ts";
import { type Inquiry, User } from "./inquiry.ts";
import { made, NOT_MADE, type RestKind, type RestWrite, unknown, type WriteFate } from "./kind.ts";

const POSTED = {
  id: is.number,
  node_id: is.string,
  html_url: is.string,
  user: User,
  body: is.nullish(is.string),
};
const DATED = { ...POSTED, created_at: is.time, updated_at: is.time };

const Comment = is.object({ ...DATED, in_reply_to_id: is.nullish(is.number) });
const Review = is.object({ ...POSTED, state: is.string, submitted_at: is.nullish(is.time) });
const Issue = is.object({ ...DATED, pull_request: is.optional(is.anything) });
const Branch = is.object({ ref: is.string });
const Pull = is.object({ ...DATED, number: is.number, head: Branch, base: Branch });

type Posted = Pick<is.Infer<typeof Review>, keyof typeof POSTED>;
type Dated = Pick<is.Infer<typeof Comment>, keyof typeof DATED>;

const isNewOfOurs = (inquiry: Inquiry, item: Posted, time: string | null | undefined): boolean =>
  inquiry.isOurs(item.user) &&
  !inquiry.isEarlier(item.id, item.node_id, item.html_url) &&
  (!time || inquiry.mayFollow(time));

/** Looks among `items` for the one that the write made. */
const findCreated = async <Item extends Dated>(
  inquiry: Inquiry,
  items: Item[],
  isSame: (item: Item) => boolean,
  answerOf: (item: Item) => unknown = (item) => item,
): Promise<WriteFate> => {
  const ours = items.filter((item) => isNewOfOurs(inquiry, item, item.created_at));
  const same = ours.find(isSame);
  if (same) return made(201, await answerOf(same));
  return inquiry.unlessEdited(
    ours.map((item) => ({ url: item.html_url, createdAt: item.created_at, updatedAt: item.updated_at })),
  );
};

const issueComment: RestKind["look"] = async ({ path, fields }, inquiry) =>
  findCreated(inquiry, await inquiry.list(`${path}?since=${inquiry.since}`, Comment), ({ body }) =>
    sameText(body, fields.body),
  );

const reviewComment = async (
  { repo, params: [number], fields }: RestWrite,
  inquiry: Inquiry,
  repliesTo: unknown,
): Promise<WriteFate> => {
  const comments = await inquiry.list(`${repo}/pulls/${number}/comments?since=${inquiry.since}`, Comment);
  const sameWords = comments.filter(({ body }) => sameText(body, fields.body));
  // GitHub files a reply to a reply under the thread's first comment.
  const parent =
    repliesTo && sameWords.length > 0 ? await inquiry.read(`${repo}/pulls/comments/${repliesTo}`, Comment) : undefined;
  const isInPlace = (comment: is.Infer<typeof Comment>): boolean =>
    parent
      ? comment.in_reply_to_id === (parent.in_reply_to_id ?? parent.id)
      : // `line` follows later pushes.
        !comment.in_reply_to_id &&
        showsFields(comment, { path: fields.path, original_line: fields.line }, ["path", "original_line"]);
  return findCreated(inquiry, comments, (comment) => sameWords.includes(comment) && isInPlace(comment));
};

const REVIEW_STATES: Record<string, string[]> = {
  APPROVE: ["APPROVED", "DISMISSED"],
  REQUEST_CHANGES: ["CHANGES_REQUESTED", "DISMISSED"],
  COMMENT: ["COMMENTED"],
};

const review: RestKind["look"] = async ({ path, fields }, inquiry) => {
  const states = REVIEW_STATES[String(fields.event)] ?? ["PENDING"];
  const same = (await inquiry.list(path, Review)).find(
    (each) =>
      isNewOfOurs(inquiry, each, each.submitted_at) &&
      states.includes(each.state) &&
      sameText(each.body, fields.body) &&
      showsFields(each, fields, ["commit_id"]),
  );
  if (same) return made(200, same);
  return fields.event === "APPROVE" && !fields.commit_id && !inquiry.isPrompt
    ? unknown("the approval names no commit, so sending it this late could approve code that was pushed since")
    : NOT_MADE;
};

const newestFirst = <Item extends Dated>(inquiry: Inquiry, path: string, item: is.Shape<Item>): Promise<Item[]> =>
  inquiry.list(`${path}?state=all&sort=created&direction=desc`, item, (each) => !inquiry.mayFollow(each.created_at));

const issue: RestKind["look"] = async ({ path, fields }, inquiry) => {
  const issues = (await newestFirst(inquiry, path, Issue)).filter((each) => !each.pull_request);
  return findCreated(
    inquiry,
    issues,
    (each) => showsFields(each, fields, ["title"]) && sameText(each.body, fields.body),
  );
};

const pull: RestKind["look"] = async ({ path, fields }, inquiry) => {
  const branch = String(fields.head).split(":").at(-1);
  const pulls = (await newestFirst(inquiry, path, Pull)).filter(({ head }) => head.ref === branch);
  // The list leaves out fields that the answer to the write has.
  const readWhole = ({ number }: { number: number }): Promise<unknown> => inquiry.read(`${path}/${number}`, Pull);
  return findCreated(inquiry, pulls, ({ base }) => base.ref === fields.base, readWhole);
};

export const CREATIONS: RestKind[] = [
  { route: "POST /issues/:id/comments", look: issueComment },
  {
    route: "POST /pulls/:id/comments",
    look: (write, inquiry) => reviewComment(write, inquiry, write.fields.in_reply_to),
  },
  {
    route: "POST /pulls/:id/comments/:id/replies",
    look: (write, inquiry) => reviewComment(write, inquiry, write.params[1]),
  },
  { route: "POST /pulls/:id/reviews", look: review },
  { route: "POST /issues", look: issue },
  { route: "POST /pulls", look: pull },
];
