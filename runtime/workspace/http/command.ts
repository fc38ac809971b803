import type { CallerHost } from "../../base/capabilities.ts";
import { nonEmpty } from "../../base/collections.ts";
import { EXIT, JouetError } from "../../base/errors.ts";
import type { Outcome } from "../../base/host.ts";
import { joinedHeaders } from "../../base/http/send.ts";
import { plural, shorten } from "../../base/text/words.ts";
import { type Assertion, parseAssertion } from "./assertion.ts";
import { fetchUrl, mostBodyMiB } from "./fetch.ts";
import { type HttpArgs, requestOf, targetOf } from "./request.ts";
import { Secrets } from "./secrets.ts";
import { compileSelector } from "./select.ts";
import { type BodyOutput, bodyWithinBudget, type SelectedValues, selections } from "./shown-body.ts";
import { type ResponseView, redactedView, viewOf } from "./view.ts";

/** @luau */
interface HttpResult extends BodyOutput {
  method: string;
  url: string;
  status: number;
  reason?: string;
  elapsed_ms: number;
  content_type?: string;
  body_bytes: number;
  headers: Record<string, string>;
  selected?: SelectedValues[];
  assertions?: HttpAssertion[];
}

/** @luau */
interface HttpAssertion {
  assertion: string;
  passed: true | undefined;
  actual: unknown;
  reason: string | undefined;
}

const LONGEST_ACTUAL = 500;

/** Checks an assertion against the real response, and takes the value to show from the redacted one. */
const check = (assertion: Assertion, real: ResponseView, shown: ResponseView, secrets: Secrets): HttpAssertion => {
  const actual = assertion.actual(shown);
  const text = typeof actual === "string" ? actual : (JSON.stringify(actual) ?? "");
  const passed = assertion.holds(real);
  return {
    assertion: secrets.hideInText(assertion.text),
    passed: passed || undefined,
    actual: text.length > LONGEST_ACTUAL ? shorten(text.slice(0, LONGEST_ACTUAL * 2), LONGEST_ACTUAL) : actual,
    reason: !passed && actual === undefined ? "nothing matches" : undefined,
  };
};

const bodyLines = ({ body, body_text, omitted_bytes, body_file }: BodyOutput): string[] => [
  ...(body === undefined ? [] : [JSON.stringify(body)]),
  ...(body_text ? [body_text.trimEnd()] : []),
  ...(omitted_bytes
    ? [`... ${plural(omitted_bytes, "byte")} not shown${body_file ? `; the whole body is in ${body_file}` : ""}`]
    : []),
];

const selectedLines = ({ path, values, omitted }: SelectedValues): string[] => [
  ...values.map((value) => `${path}: ${JSON.stringify(value)}`),
  ...(omitted ? [`${path}: ... ${omitted} more, past the budget`] : []),
  ...(values.length === 0 && !omitted ? [`${path}: nothing matches`] : []),
];

const checkedLine = ({ assertion, passed, actual, reason }: HttpAssertion): string =>
  passed ? `ok   ${assertion}` : `FAIL ${assertion}: ${reason ?? `got ${JSON.stringify(actual)}`}`;

const exchange = async (args: HttpArgs, context: CallerHost, secrets: Secrets): Promise<Outcome<HttpResult>> => {
  if (args.timeout === 0) throw new JouetError("usage", "--timeout must be more than 0");
  const selectors = args.select.map((path) => ({ path, select: compileSelector(path) }));
  const assertions = args.expect.map(parseAssertion);
  const request = await requestOf(args, context, secrets);

  const startedAt = context.clock.now();
  const mostMiB = mostBodyMiB(context);
  const answer = await fetchUrl(context, request, {
    timeoutMs: args.timeout * 1000,
    mostMiB,
    follows: !args.no_follow,
  });
  const real = viewOf(answer, context.clock.now() - startedAt);
  const view = redactedView(real, secrets);

  const { status } = answer;
  const isUnasked = status >= 400 && !assertions.some(({ isOnStatus }) => isOnStatus);
  const checked = [...assertions, ...(isUnasked ? [parseAssertion("status < 400")] : [])].map((one) =>
    check(one, real, view, secrets),
  );
  const budget = args.budget || Infinity;
  const body = selectors.length === 0 || status >= 400 ? bodyWithinBudget(context, answer, view, budget) : {};
  const selected = selections(selectors, view, budget);
  const headers = joinedHeaders(view);
  const reason = secrets.hideInText(answer.reason);
  return {
    exitCode: checked.every(({ passed }) => passed) ? EXIT.ok : EXIT.failed,
    json: {
      method: request.method,
      url: secrets.hideInText(targetOf(args).url),
      status,
      reason: reason || undefined,
      elapsed_ms: view.elapsedMs,
      content_type: headers["content-type"],
      body_bytes: answer.body.length,
      headers,
      ...body,
      selected: nonEmpty(selected),
      assertions: nonEmpty(checked),
    },
    text: [
      `${status} ${reason}  (${[plural(answer.body.length, "byte"), headers["content-type"], `${view.elapsedMs} ms`].filter(Boolean).join(", ")})`,
      ...(args.headers ? Object.entries(headers).map(([name, value]) => `${name}: ${value}`) : []),
      ...bodyLines(body),
      ...selected.flatMap(selectedLines),
      ...checked.map(checkedLine),
    ].join("\n"),
  };
};

/** `jouet http`. */
export const httpCommand = (args: HttpArgs, context: CallerHost): Promise<Outcome<HttpResult>> => {
  const secrets = new Secrets(context.env);
  return exchange(args, context, secrets).catch((error: unknown) => {
    if (!(error instanceof JouetError) || error.fatal) throw error;
    throw new JouetError(error.code, secrets.hideInText(error.message), { hint: error.hint });
  });
};
