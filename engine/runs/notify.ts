import { messageOf } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { shorten, stripControls } from "../../runtime/base/text/words.ts";
import { httpTransport } from "../../runtime/github/api/http-transport.ts";
import type { Automation } from "../automation/automation.ts";
import type { RunRow } from "../store/run-row.ts";

const MAX_CHARACTERS = 3000;

/** To Slack, `<!channel>` and `<url|text>` are commands. */
const escapeForSlack = (text: string): string =>
  stripControls(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Posts a run's end to the automation's Slack-compatible URL. Gives why it could not, if it could not. */
export const notify = async (
  { settings, signal }: { settings: { env: Env }; signal: AbortSignal },
  automation: Automation,
  run: RunRow,
  status: string,
  output: string,
): Promise<string | undefined> => {
  if (!automation.notify) return undefined;
  const url = settings.env[automation.notify]?.trim();
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url))
    return `nobody was notified: ${automation.notify} holds no URL`;
  const subject = run.repo ? ` on ${run.repo}${run.pr ? `#${run.pr}` : ""}` : "";
  const text = escapeForSlack(
    `${automation.name}${subject}: ${status}\n${shorten(output.slice(0, MAX_CHARACTERS * 2).trim(), MAX_CHARACTERS)}`.trim(),
  );
  try {
    const request = {
      method: "POST",
      url,
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ text, mrkdwn: false }),
    };
    const response = await httpTransport(request, signal);
    return response.status < 300 ? undefined : `nobody was notified: ${automation.notify} answered ${response.status}`;
  } catch (error) {
    // A webhook's URL is a secret, so the message names its variable instead.
    return `nobody was notified: ${messageOf(error).replaceAll(url, automation.notify)}`;
  }
};
