import { type GitHub, nextLink } from "../../../runtime/github/api/client.ts";
import { parseBody, unexpectedStatus } from "../../../runtime/github/api/failures.ts";
import * as is from "../../../runtime/github/api/shape.ts";
import type { GitHubContext } from "../../github/access.ts";
import { WritePacer } from "../../github/pacer.ts";
import { lostUntil, redeliveredUpTo } from "../../store/chores.ts";
import { DAY_MS, MINUTE_MS } from "../../store/entries.ts";
import { heardInstallations } from "../../store/heard-installations.ts";
import { wasAccepted } from "../../store/inbox.ts";

const DeliveryAttempt = is.object({
  id: is.string,
  guid: is.string,
  delivered_at: is.time,
  status_code: is.number,
  event: is.string,
});
type DeliveryAttempt = is.Infer<typeof DeliveryAttempt>;

/** GitHub can redeliver a webhook for this long. */
const KEPT_MS = 3 * DAY_MS;
/** An attempt can be listed some time after it was made. */
const OVERLAP_MS = 15 * MINUTE_MS;
const SHORTEST_ROUND_MS = 10 * MINUTE_MS;
const TOO_LARGE = 413;

const REQUEST_EVENTS = /^(issue_comment|issues|pull_request\w*|merge_group|\w+_dispatch)$/;
const CI_EVENTS = /^(check_\w+|status|workflow_\w+|deployment\w*)$/;

/** What a person asked for comes first. CI's events are by far the most, and a sweep makes up for most of what they say. */
const rankOf = ({ event }: DeliveryAttempt): number => (REQUEST_EVENTS.test(event) ? 0 : CI_EVENTS.test(event) ? 2 : 1);

const attemptsSince = async (github: GitHub, since: number): Promise<DeliveryAttempt[]> => {
  const attempts: DeliveryAttempt[] = [];
  for (let url: string | undefined = "/app/hook/deliveries?per_page=100"; url; ) {
    const response = await github.get(url);
    if (response.status !== 200) throw unexpectedStatus(response, url);
    // These IDs are past what a JavaScript number holds exactly.
    const page: DeliveryAttempt[] = is.checked(
      is.array(DeliveryAttempt),
      parseBody(response.text.replace(/"id":\s*(\d+)/g, '"id":"$1"')),
      `GET ${url}`,
    );
    const recent = page.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    attempts.push(...recent);
    url = recent.length === page.length ? nextLink(response) : undefined;
  }
  return attempts;
};

/** GitHub never retries a webhook by itself, so it is asked to for each one that we did not accept. */
export const redeliver = async ({ access, sql, settings, log, clock, signal }: GitHubContext): Promise<void> => {
  const github = access.app?.github;
  if (!github || !settings.receivesWebhooks) return;
  const now = clock.now();
  const dealtWith = ((await redeliveredUpTo.get(sql.read, "")) ?? 0) - OVERLAP_MS;
  // A delivery that GitHub thinks failed may have been run by the store that a restore replaced.
  const restoredAt = (await lostUntil.get(sql.read, "")) ?? 0;
  const attempts = await attemptsSince(github, Math.max(now - KEPT_MS, dealtWith, restoredAt));

  // A redelivery that fails is listed as a new attempt, and so is found again next time.
  const settled = new Set(
    attempts
      .filter(({ status_code: code }) => (code >= 200 && code < 300) || code === TOO_LARGE)
      .filter(({ status_code: code }) => !(code === 202 && settings.mayAcknowledgeUnstored))
      .map(({ guid }) => guid),
  );
  // While the latest webhook has failed, polls have to stand in for the next ones.
  const [latest] = attempts;
  if (latest && !settled.has(latest.guid) && !(await wasAccepted(sql.read, latest.guid)))
    await sql.write((query) => heardInstallations.deleteAll(query));
  const pacer = new WritePacer(settings.writesPerMinute, clock);
  let failure: Error | undefined;
  for (const attempt of attempts.reverse().sort((a, b) => rankOf(a) - rankOf(b))) {
    const { id, guid } = attempt;
    if (settled.has(guid) || (await wasAccepted(sql.read, guid))) continue;
    // A long backlog is left to the next round, which starts with whatever people have asked for meanwhile.
    if (rankOf(attempt) > 0 && clock.now() - now > Math.max(settings.sweepMs, SHORTEST_ROUND_MS)) return;
    settled.add(guid);
    await pacer.takeTurn({ method: "PUT", spender: { tenant: "", priority: "normal" }, signal });
    const response = await github.write("POST", `/app/hook/deliveries/${id}/attempts`);
    if (response.status >= 500) failure = unexpectedStatus(response);
    log[response.status < 300 ? "info" : "warn"](
      { delivery: guid, status: response.status },
      "asked GitHub to redeliver",
    );
  }
  if (failure) throw failure;
  await sql.write((query) => redeliveredUpTo.set(query, "", now));
};
