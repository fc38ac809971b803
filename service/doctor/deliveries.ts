import { type Finding, failure, ok, warning } from "../../runtime/doctor/finding.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import * as is from "../../runtime/github/api/shape.ts";

const Attempts = is.array(
  is.object({ guid: is.string, delivered_at: is.string, status: is.string, status_code: is.number }),
);

const NAME = "deliveries";

const isAccepted = (code: number): boolean => code >= 200 && code < 300;

const fixFor = (code: number): string => {
  if (code === 401)
    return "give the service the App's webhook secret as WEBHOOK_SECRET, or set a new one in both places";
  if (code === 413) return "raise the limit on request bodies in the proxy in front of the service to 25 MB";
  if (code >= 300 && code < 500)
    return "set the App's webhook URL to the service's public address followed by /api/github/webhooks";
  return "start the service, and check that GitHub can reach it at the App's webhook URL";
};

/** The newest hundred attempts tell how the webhook is doing now. */
export const checkDeliveries = async (github: GitHub): Promise<Finding[]> => {
  const attempts = (await github.find("/app/hook/deliveries?per_page=100", Attempts)) ?? [];
  const [newest] = attempts;
  if (!newest) {
    const fix = "check that the App's webhook is active, then label a PR and run doctor again";
    return [warning(NAME, "GitHub lists no recent delivery of the App's webhook", fix)];
  }
  const accepted = new Set(attempts.filter(({ status_code }) => isAccepted(status_code)).map(({ guid }) => guid));
  const total = new Set(attempts.map(({ guid }) => guid)).size;
  const lastFailed = attempts.find(({ guid }) => !accepted.has(guid));
  if (!lastFailed)
    return [ok(NAME, `the service accepted every recent delivery (${total}), the last at ${newest.delivered_at}`)];
  const failed = `${total - accepted.size} of ${total} recent deliveries failed, the last at ${lastFailed.delivered_at} with "${lastFailed.status}"`;
  if (!isAccepted(newest.status_code)) return [failure(NAME, failed, fixFor(lastFailed.status_code))];
  const fix = "keep the service running: it asks GitHub to deliver them again";
  return [warning(NAME, `${failed}; later ones were accepted`, fix)];
};
