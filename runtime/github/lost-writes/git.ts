import * as is from "../api/shape.ts";
import { encodePath } from "../api/target.ts";
import { type Inquiry, User } from "./inquiry.ts";
import { made, NOT_MADE, type RestKind, type RestWrite, unknown, type WriteFate } from "./kind.ts";

const Ref = is.object({ object: is.object({ sha: is.string }) });
const Push = is.object({ after: is.string, timestamp: is.time, activity_type: is.string, actor: User });
type Push = is.Infer<typeof Push>;

/** `ref` is a whole name, such as `refs/heads/main`. */
const readRef = (inquiry: Inquiry, repo: string, ref: string): Promise<is.Infer<typeof Ref> | undefined> =>
  inquiry.github.find(`${repo}/git/ref/${encodePath(ref.replace(/^refs\//, ""))}`, Ref);

const isBranch = (ref: string): boolean => ref.startsWith("refs/heads/");

/** What happened to a branch, newest first, back to before the write. GitHub keeps no such history of other refs. */
const readPushes = async (inquiry: Inquiry, repo: string, ref: string): Promise<Push[]> =>
  isBranch(ref)
    ? inquiry.list(
        `${repo}/activity?ref=${encodeURIComponent(ref)}`,
        Push,
        (each) => !inquiry.mayFollow(each.timestamp),
      )
    : [];

interface RefWrite {
  repo: string;
  ref: string;
  /** Whether sending it would throw away what someone has pushed since. */
  overwrites: boolean;
  isSame(push: Push): boolean;
  answer: WriteFate;
}

/** For a ref that is not as the write would leave it. It may have been, and have moved on. */
const lookInHistory = async (
  inquiry: Inquiry,
  { repo, ref, overwrites, isSame, answer }: RefWrite,
): Promise<WriteFate> => {
  const pushes = (await readPushes(inquiry, repo, ref)).filter(({ timestamp }) => inquiry.mayFollow(timestamp));
  const ours = pushes.filter(({ actor }) => inquiry.isOurs(actor));
  // One that we ourselves replaced straight away belongs to an earlier write.
  if (ours.some((push, index) => isSame(push) && (index === 0 || inquiry.surelyFollows(push.timestamp)))) return answer;
  if (overwrites && pushes.some(({ timestamp }) => inquiry.surelyFollows(timestamp)))
    return unknown(`${ref} has been pushed to since, and sending the write now would discard that`);
  return isBranch(ref) || inquiry.isPrompt
    ? NOT_MADE
    : unknown(`${ref} may have been changed since, and has no history`);
};

const refAnswer = (status: number, ref: string, sha: unknown): WriteFate =>
  made(status, { ref, object: { type: "commit", sha } });

const createRef: RestKind["look"] = async ({ repo, fields: { ref: name, sha } }, inquiry) => {
  const ref = String(name);
  const isSame = (push: Push): boolean => push.activity_type === "branch_creation" && push.after === sha;
  const found = await readRef(inquiry, repo, ref);
  if (found?.object.sha !== sha)
    return lookInHistory(inquiry, { repo, ref, overwrites: false, isSame, answer: refAnswer(201, ref, sha) });
  // If the branch was there already, the routine must get GitHub's refusal: it may be using the branch as a lock.
  const [last] = await readPushes(inquiry, repo, ref);
  const wasThere = last?.after === sha && !(inquiry.isOurs(last?.actor) && inquiry.mayFollow(last?.timestamp ?? ""));
  return wasThere ? NOT_MADE : made(201, found);
};

const refOf = ({ params: [name = ""] }: RestWrite): string => `refs/${decodeURIComponent(name)}`;

const updateRef: RestKind["look"] = async (write, inquiry) => {
  const { repo, fields } = write;
  const ref = refOf(write);
  const found = await readRef(inquiry, repo, ref);
  if (found && found.object.sha === fields.sha) return made(200, found);
  const isSame = (push: Push): boolean => push.after === fields.sha;
  const answer = refAnswer(200, ref, fields.sha);
  return lookInHistory(inquiry, { repo, ref, overwrites: fields.force === true, isSame, answer });
};

const deleteRef: RestKind["look"] = async (write, inquiry) => {
  const { repo } = write;
  const ref = refOf(write);
  if (!(await readRef(inquiry, repo, ref))) return made(204);
  const isSame = (push: Push): boolean => push.activity_type === "branch_deletion";
  return lookInHistory(inquiry, { repo, ref, overwrites: true, isSame, answer: made(204) });
};

export const GIT: RestKind[] = [
  { route: "POST /git/refs", look: createRef },
  { route: "PATCH /git/refs/*", idempotent: true, look: updateRef },
  { route: "DELETE /git/refs/*", look: deleteRef },
  // An object is named by its content, and nothing refers to it until a ref does. A second copy is the same, or unused.
  ...["blobs", "trees", "commits", "tags"].map((objects) => ({
    route: `POST /git/${objects}`,
    idempotent: true,
    look: async () => NOT_MADE,
  })),
];
