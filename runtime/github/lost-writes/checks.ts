import { isObject } from "../../base/collections.ts";
import * as is from "../api/shape.ts";
import { showsFields } from "./compare.ts";
import { type Inquiry, User } from "./inquiry.ts";
import { made, NOT_MADE, type RestKind, type RestWrite, unknown, type WriteFate } from "./kind.ts";

const CheckRun = is.object({
  id: is.number,
  html_url: is.nullish(is.string),
  started_at: is.nullish(is.time),
  completed_at: is.nullish(is.time),
  app: is.nullish(is.object({ slug: is.nullish(is.string) })),
  output: is.object({ annotations_count: is.number }),
});
type CheckRun = is.Infer<typeof CheckRun>;

const Status = is.object({ id: is.number, context: is.string, created_at: is.time, creator: User });

const showsCheck = (run: CheckRun, fields: RestWrite["fields"]): boolean =>
  // A conclusion completes the check, whatever the status says.
  showsFields(run, fields, ["name", fields.conclusion ? "conclusion" : "status", "external_id", "details_url"]) &&
  showsFields(run.output, fields.output, ["title", "summary", "text"]);

/**
 * Of the results under one name, newest first, those that the write may have made. The newest decides whether a PR may
 * merge, so one that has been replaced counts only if it cannot be from before the write.
 */
const candidates = <Result extends { id: number }>(
  inquiry: Inquiry,
  results: Result[],
  timeOf: (result: Result) => string | null | undefined,
): Result[] =>
  results
    .toSorted((a, b) => b.id - a.id)
    .filter((result, index) => {
      const time = timeOf(result);
      if (inquiry.isEarlier(result.id)) return false;
      return index === 0 ? !time || inquiry.mayFollow(time) : !!time && inquiry.surelyFollows(time);
    });

/** For a result that is not among the candidates. `times` are those of the results that it would replace. */
const unlessReplaced = (inquiry: Inquiry, times: (string | null | undefined)[]): WriteFate =>
  times.some((time) => time && inquiry.surelyFollows(time))
    ? unknown("a newer result has been posted under that name, and sending this one now would replace it")
    : NOT_MADE;

const createCheckRun: RestKind["look"] = async ({ repo, fields }, inquiry) => {
  const name = encodeURIComponent(String(fields.name));
  const path = `${repo}/commits/${encodeURIComponent(String(fields.head_sha))}/check-runs?filter=all&check_name=${name}`;
  const runs = (await inquiry.list(path, CheckRun)).filter(({ app }) => inquiry.isOurs({ login: app?.slug ?? "" }));
  // A check run does not say when it was created. It starts then, unless the request gives another time.
  const givenStart = Date.parse(String(fields.started_at));
  const timeOf = ({ started_at }: CheckRun): CheckRun["started_at"] =>
    Math.abs(Date.parse(started_at ?? "") - givenStart) < 1000 ? undefined : started_at;
  const same = candidates(inquiry, runs, timeOf).find((run) => showsCheck(run, fields));
  if (same) return made(201, same);
  return unlessReplaced(
    inquiry,
    runs.map((run) => run.completed_at ?? run.started_at),
  );
};

const updateCheckRun: RestKind["look"] = async ({ path, fields }, inquiry) => {
  const run = await inquiry.read(path, CheckRun);
  if (!showsCheck(run, fields)) return unlessReplaced(inquiry, [run.completed_at]);
  const annotations = isObject(fields.output) ? fields.output.annotations : undefined;
  if (!Array.isArray(annotations) || annotations.length === 0) return made(200, run);
  // Each update adds its annotations to the others, often under the same title, so only their count tells.
  const before = inquiry.earlierAnswers.findLast((answer) => is.fits(CheckRun, answer) && answer.id === run.id);
  const added = run.output.annotations_count - (is.fits(CheckRun, before) ? before.output.annotations_count : 0);
  if (added === 0) return NOT_MADE;
  return before && added === annotations.length
    ? made(200, run)
    : unknown("the check has annotations that may be others");
};

const createStatus: RestKind["look"] = async ({ repo, params: [sha], fields }, inquiry) => {
  const context = String(fields.context ?? "default").toLowerCase();
  const all = await inquiry.list(
    `${repo}/commits/${sha}/statuses`,
    Status,
    (each) => !inquiry.mayFollow(each.created_at),
  );
  const statuses = all.filter((each) => each.context.toLowerCase() === context);
  const same = candidates(inquiry, statuses, (each) => each.created_at).find(
    (each) => inquiry.isOurs(each.creator) && showsFields(each, fields, ["state", "description", "target_url"]),
  );
  return same
    ? made(201, same)
    : unlessReplaced(
        inquiry,
        statuses.map((each) => each.created_at),
      );
};

export const CHECKS: RestKind[] = [
  { route: "POST /check-runs", look: createCheckRun },
  { route: "PATCH /check-runs/:id", look: updateCheckRun },
  { route: "POST /statuses/:name", look: createStatus },
];
