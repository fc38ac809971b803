import { JouetError, messageOf } from "../base/errors.ts";
import { TransientError } from "../github/api/failures.ts";

/** The name of each check. Programs go by these, and a report lists its lines in this order. */
export const CHECK_NAMES = [
  "connection",
  "token",
  "repository",
  "quota",
  "queries",
  "rules",
  "required-checks",
  "merge-methods",
  "workflows",
  "automations",
  "app",
  "installation",
  "deliveries",
] as const;

export type CheckName = (typeof CHECK_NAMES)[number];

/** One line of the report. A check may give several. */
export type Finding = { name: CheckName; message: string } & (
  | { status: "ok" }
  | { status: "warning" | "failure"; fix: string }
);

export const ok = (name: CheckName, message: string): Finding => ({ name, status: "ok", message });

export const warning = (name: CheckName, message: string, fix: string): Finding => ({
  name,
  status: "warning",
  message,
  fix,
});

export const failure = (name: CheckName, message: string, fix: string): Finding => ({
  name,
  status: "failure",
  message,
  fix,
});

/** The problems that were found, or one line to say that there are none. */
export const problemsOr = (problems: Finding[], allIsWell: Finding): Finding[] =>
  problems.length > 0 ? problems : [allIsWell];

/** Names as a message lists them: `a`, `b`. */
export const codeList = (names: Iterable<string>): string =>
  [...new Set(names)].map((name) => `\`${name}\``).join(", ");

/** PRs as a message lists them: #1, #2. */
export const numbersOf = (prs: { number: number }[]): string => prs.map(({ number }) => `#${number}`).join(", ");

/** An error as a failure. An outage or a rate limit is no fault of the check that met it, and gets its own name. */
export const failureFrom = (name: CheckName, error: unknown, fix: string, place?: string): Finding => {
  if (error instanceof TransientError) {
    return error.kind === "rate limit"
      ? failure("quota", error.message, "wait until then, or use another token; an App's has a quota of its own")
      : failure("connection", error.message, "check the network, the proxy and the API's address, then try again");
  }
  const hint = error instanceof JouetError ? error.hint : undefined;
  return failure(name, place ? `${place}: ${messageOf(error)}` : messageOf(error), hint ?? fix);
};
