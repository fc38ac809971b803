import { JouetError } from "../../base/errors.ts";
import { prRef } from "../api/target.ts";
import type { Discussion } from "./discussion.ts";
import type { ReviewThread } from "./thread.ts";

export const isId = (word: string): boolean => /^\d+$/.test(word);

export const parseId = (word: string): number => {
  if (isId(word) && Number.isSafeInteger(Number(word))) return Number(word);
  throw new JouetError("usage", `\`${word}\` is not a thread ID`, {
    hint: "an ID is the number that `jouet pr threads` and `joue sweep` show for the thread",
  });
};

/** Any comment's ID stands for its thread. */
export const findThread = ({ threads }: Discussion, id: number): ReviewThread | undefined =>
  threads.find(({ comments }) => comments.some((comment) => comment.id === id));

/** The threads that `ids` name, which must all exist and all differ. */
export const pickThreads = (discussion: Discussion, ids: number[]): ReviewThread[] => {
  const ref = prRef(discussion);
  const unknown = ids.filter((id) => !findThread(discussion, id));
  if (unknown.length > 0) {
    const what = `${unknown.length === 1 ? "thread" : "threads"} ${unknown.join(", ")}`;
    throw new JouetError("not_found", `no review ${what} on ${ref}; nothing was posted`, {
      hint: `\`jouet pr threads ${ref} --all\` lists the IDs`,
    });
  }
  const threads = ids.flatMap((id) => findThread(discussion, id) ?? []);
  const repeated = threads.find((thread, index) => threads.indexOf(thread) < index);
  if (repeated) throw new JouetError("usage", `thread ${repeated.id} is named twice; nothing was posted`);
  return threads;
};
