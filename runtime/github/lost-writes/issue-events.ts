import * as is from "../api/shape.ts";
import { type Inquiry, User } from "./inquiry.ts";
import { NOT_MADE, unknown, type WriteFate } from "./kind.ts";

const IssueEvent = is.object({
  event: is.string,
  actor: User,
  created_at: is.time,
  label: is.nullish(is.object({ name: is.string })),
  assignee: User,
  assigner: User,
  requested_reviewer: User,
  requested_team: is.nullish(is.object({ slug: is.string })),
  rename: is.nullish(is.object({ to: is.string })),
});
type IssueEvent = is.Infer<typeof IssueEvent>;

/** One thing that a write does to an issue or a PR, in the words of its history. */
export interface Change {
  event: string;
  /** The label, login, team or title, in lower case. */
  subject?: string | undefined;
}

/** For each set that a write can add to, the events that add and remove. */
export const SET_EVENTS = {
  labels: ["labeled", "unlabeled"],
  assignees: ["assigned", "unassigned"],
  reviewers: ["review_requested", "review_request_removed"],
} as const;

const OPPOSITES: readonly (readonly string[])[] = [...Object.values(SET_EVENTS), ["closed", "reopened"]];

const subjectOf = ({ label, assignee, requested_reviewer, requested_team, rename }: IssueEvent): string | undefined =>
  (label?.name ?? assignee?.login ?? requested_reviewer?.login ?? requested_team?.slug ?? rename?.to)?.toLowerCase();

/** The changes that turn the set `before` into `after`. */
export const setChanges = (set: keyof typeof SET_EVENTS, before: string[], after: string[]): Change[] => {
  const [added, removed] = SET_EVENTS[set];
  return [
    ...after.filter((name) => !before.includes(name)).map((subject) => ({ event: added, subject })),
    ...before.filter((name) => !after.includes(name)).map((subject) => ({ event: removed, subject })),
  ];
};

/** The events about the same label, person or field as `change`. */
const eventsAbout = (events: IssueEvent[], { event, subject }: Change): IssueEvent[] => {
  const pair = OPPOSITES.find((each) => each.includes(event));
  return events.filter((each) =>
    pair ? pair.includes(each.event) && subjectOf(each) === subject : each.event === event,
  );
};

/**
 * For a write whose `changes` do not show. If we made them and someone has undone them, it is not sent again: that could
 * put back a label that lets a PR merge.
 */
export const lookInEvents = async (
  inquiry: Inquiry,
  issuePath: string,
  changes: Change[],
  answer: WriteFate,
): Promise<WriteFate> => {
  const events = (await inquiry.list(`${issuePath}/events`, IssueEvent)).filter((each) =>
    inquiry.mayFollow(each.created_at),
  );
  // The `actor` of an assignment is the assignee.
  const ours = events.filter((each) => inquiry.isOurs(each.assigner ?? each.actor));
  const wasMade = (change: Change): boolean =>
    eventsAbout(ours, change).some(
      (each, index, { length }) =>
        each.event === change.event &&
        subjectOf(each) === change.subject &&
        // One that we ourselves took back straight away belongs to an earlier write.
        (index === length - 1 || inquiry.surelyFollows(each.created_at)),
    );
  if (changes.some(wasMade)) return answer;
  const later = changes
    .flatMap((change) => eventsAbout(events, change))
    .find((each) => inquiry.surelyFollows(each.created_at));
  return later ? unknown(`sending it now would undo a later \`${later.event}\` event`) : NOT_MADE;
};
