import type { CallerHost } from "../../base/capabilities.ts";
import { JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { compilePattern } from "../../base/text/pattern.ts";
import { parseAssertion } from "../http/assertion.ts";
import { fetchUrl, mostBodyMiB } from "../http/fetch.ts";
import { parseUrl } from "../http/reach.ts";
import { expandVariables } from "../http/request.ts";
import { Secrets } from "../http/secrets.ts";
import { viewOf } from "../http/view.ts";
import { firstMatch } from "./lines.ts";
import type { WaitResult } from "./watch.ts";
import { type LocalArgs, type Observation, watch } from "./watch.ts";

interface UrlArgs extends LocalArgs {
  url: string;
  status: number | undefined;
  contains: string | undefined;
  expect: string[];
}

const REQUEST_MS = 30_000;
/** What a request still gets when the wait's time is up, so that its last look can succeed. */
const LAST_REQUEST_MS = 2000;

/** `jouet wait http`. */
export const waitHttp = (args: UrlArgs, context: CallerHost): Promise<Outcome<WaitResult>> => {
  const { status: wanted } = args;
  if (wanted !== undefined && (wanted < 100 || wanted > 599))
    throw new JouetError("usage", `--status takes 100 to 599, not ${wanted}`);
  const secrets = new Secrets(context.env);
  const url = parseUrl(expandVariables(args.url, context, secrets), args.url);
  secrets.addUrl(url);
  const matches = args.contains === undefined ? undefined : compilePattern(args.contains, "--contains");
  const assertions = args.expect.map(parseAssertion);
  const follows = !(wanted && wanted >= 300 && wanted < 400);
  const { clock } = context;
  const deadline = clock.now() + args.timeout * 1000;

  const look = async (): Promise<Observation> => {
    const startedAt = clock.now();
    const timeoutMs = Math.min(REQUEST_MS, Math.max(LAST_REQUEST_MS, deadline - startedAt));
    const fetching = { timeoutMs, mostMiB: Math.min(16, mostBodyMiB(context)), follows };
    const view = viewOf(
      await fetchUrl(context, { method: "GET", url: url.href, headers: {} }, fetching),
      clock.now() - startedAt,
    );
    const { status } = view;
    const fits = wanted
      ? status === wanted
      : assertions.some(({ isOnStatus }) => isOnStatus) || (status >= 200 && status < 300);
    const unmet = fits && assertions.find(({ holds }) => !holds(view));
    if (!fits || unmet)
      return { state: `status ${status}${unmet ? `, not yet ${secrets.hideInText(unmet.text)}` : ""}`, status };
    if (!matches) return { state: `status ${status}`, status, isMet: true };
    const line = firstMatch(view.text().split("\n"), matches);
    if (line === undefined) return { state: `status ${status}, no match`, status };
    return { state: `status ${status}, matched`, status, isMet: true, line: secrets.hideInText(line) };
  };
  const unreachable = (error: unknown): Observation => {
    if (!(error instanceof JouetError) || error.fatal || !["remote", "timeout"].includes(error.code)) throw error;
    return { state: `unreachable: ${secrets.hideInText(error.message.replace(/^cannot reach \S+ /, ""))}` };
  };
  return watch(context, args, {
    subject: "http",
    target: secrets.hideInText(args.url),
    look: () => look().catch(unreachable),
  });
};
