import { oneLine, shorten } from "../../base/text/words.ts";
import { parseBody } from "../api/failures.ts";
import * as is from "../api/shape.ts";

// What everything outside `joue queue` has to know of the branches that it keeps.

export const QUEUE_PREFIX = "jouet/queue/";

export const isQueueBranch = (branch: string | null | undefined): boolean => branch?.startsWith(QUEUE_PREFIX) ?? false;

/** One branch for all bases, so that the query for a PR can ask for it without knowing the PR's base. */
export const FREEZE_BRANCH = `${QUEUE_PREFIX}_frozen`;

export const FREEZE_FIELD = `freeze:ref(qualifiedName:"refs/heads/${FREEZE_BRANCH}"){target{oid ... on Commit{message}}}`;

export const FreezeRef = is.nullable(
  is.object({ target: is.nullable(is.object({ oid: is.string, message: is.optional(is.string) })) }),
);
export type FreezeRef = is.Infer<typeof FreezeRef>;

/** The `base` of a freeze on every branch. No branch can have this name. */
export const EVERY_BASE = "*";

/** @luau */
export type Freeze = { base: string; by: string; reason: string };

const Freezes = is.array(is.object({ base: is.string, by: is.string, reason: is.string }));

/** GitHub acts on a mention, a reference or a PR's URL in any commit's message. JSON reads these escapes back. */
const withoutReferences = (json: string): string =>
  json.replace(/[@#/]|(?<=gh)-/gi, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A commit message that holds a document. Its marker keeps a push of it from starting CI. */
export const messageWith = (subject: string, document: unknown): string =>
  `${subject} [skip ci]\n\n${withoutReferences(JSON.stringify(document))}`;

export const documentIn = <Document>(message: string, shape: is.Shape<Document>): Document | undefined => {
  const document = parseBody(message.slice(message.indexOf("\n") + 1));
  return is.fits(shape, document) ? document : undefined;
};

/** A branch of that name which cannot be read freezes everything, so that pushing it by hand works too. */
export const freezesIn = (ref: FreezeRef | undefined): Freeze[] =>
  ref ? (documentIn(ref.target?.message ?? "", Freezes) ?? [{ base: EVERY_BASE, by: "", reason: "" }]) : [];

export const freezeOf = (ref: FreezeRef | undefined, base: string): Freeze | undefined =>
  freezesIn(ref).find((freeze) => freeze.base === base || freeze.base === EVERY_BASE);

export const describeFreeze = (base: string, { by, reason }: Freeze): string =>
  shorten(oneLine(`Merges into ${base} are frozen${by && ` by ${by}`}${reason && `: ${reason}`}`), 300);
