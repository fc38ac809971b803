import { isDeepStrictEqual } from "node:util";
import { isTable } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import { isLongInteger, parseExactly } from "../../base/text/exact-json.ts";
import { compilePattern } from "../../base/text/pattern.ts";
import { compileSelector } from "./select.ts";
import type { ResponseView } from "./view.ts";

type Test = (actual: unknown) => boolean;

export interface Assertion {
  text: string;
  isOnStatus: boolean;
  /** What it looks at: nothing, one value, or the list of several. */
  actual(view: ResponseView): unknown;
  holds(view: ResponseView): boolean;
}

const LONGEST = 4000;

/** A header is text, and `content-length == 12` compares it with a number. */
const equals = (actual: unknown, wanted: unknown, isText: boolean): boolean =>
  isDeepStrictEqual(actual, wanted) || (isText && !isTable(wanted) && actual === String(wanted));

const wantedOf = (text: string): unknown => {
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
};

const isNumeric = (value: unknown): boolean => typeof value === "number" || isLongInteger(value);
const exact = (value: unknown): number | bigint => (isLongInteger(value) ? BigInt(value) : Number(value));

type Ordered = number | bigint | string;

const ordering =
  (holds: (a: Ordered, b: Ordered) => boolean) =>
  (wanted: unknown, isText: boolean): Test =>
  (given) => {
    const actual = isText && typeof wanted === "number" && given !== "" ? Number(given) : given;
    if (isNumeric(actual) && isNumeric(wanted)) return holds(exact(actual), exact(wanted));
    return typeof actual === "string" && typeof wanted === "string" && holds(actual, wanted);
  };

const onText =
  (holds: (text: string, part: string) => boolean) =>
  (wanted: unknown): Test =>
  (actual) =>
    typeof actual === "string" && holds(actual, String(wanted));

const contains =
  (wanted: unknown): Test =>
  (actual) => {
    if (Array.isArray(actual)) return actual.some((item) => isDeepStrictEqual(item, wanted));
    return isTable(actual)
      ? Object.hasOwn(actual, String(wanted))
      : onText((text, part) => text.includes(part))(wanted)(actual);
  };

const WITH_VALUE: Record<string, (wanted: unknown, isText: boolean) => Test> = {
  "==": (wanted, isText) => (actual) => equals(actual, wanted, isText),
  "=": (wanted, isText) => (actual) => equals(actual, wanted, isText),
  "!=": (wanted, isText) => (actual) => !equals(actual, wanted, isText),
  "<": ordering((a, b) => a < b),
  "<=": ordering((a, b) => a <= b),
  ">": ordering((a, b) => a > b),
  ">=": ordering((a, b) => a >= b),
  contains,
  includes: contains,
  startswith: onText((text, part) => text.startsWith(part)),
  endswith: onText((text, part) => text.endsWith(part)),
  matches(wanted) {
    const matches = compilePattern(String(wanted).replace(/^\/(.+)\/$/s, "$1"), "--expect");
    return (actual) => typeof actual === "string" && matches(actual);
  },
};

const WITHOUT_VALUE: Record<string, Test> = {
  exists: () => true,
  isempty: (actual) => actual === "" || (isTable(actual) && Object.keys(actual).length === 0),
};

/** A path runs to the first space outside its brackets. */
const pathEnd = (text: string): number => {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[[\]\s=!<>]/g)) {
    if (token === "[" || token === "]") depth += token === "[" ? 1 : -1;
    else if (depth <= 0 && token.length === 1) return index;
  }
  return text.length;
};

/** The word after `header` or `jsonpath`, in quotes or not, and the rest. */
const takeOperand = (text: string): [string, string] => {
  const [quoted] = text.match(/^"(?:[^"\\]|\\.)*"|^'[^']*'/) ?? [];
  if (!quoted) return [text.slice(0, pathEnd(text)), text.slice(pathEnd(text))];
  return [
    quoted.startsWith("'") ? quoted.slice(1, -1) : quoted.slice(1, -1).replace(/\\(["\\])/g, "$1"),
    text.slice(quoted.length),
  ];
};

const PLAIN: Record<string, (view: ResponseView) => unknown> = {
  status: ({ status }) => status,
  duration: ({ elapsedMs }) => elapsedMs,
  body: ({ text }) => text(),
};

const queryOf = (kind: string, text: string): { find(view: ResponseView): unknown[]; rest: string } | undefined => {
  const plain = PLAIN[kind];
  if (plain) return { find: (view) => [plain(view)], rest: text };
  const [operand, rest] = takeOperand(text);
  if (operand === "") return undefined;
  if (kind === "header")
    return {
      find: ({ headers }) => (Object.hasOwn(headers, operand.toLowerCase()) && headers[operand.toLowerCase()]) || [],
      rest,
    };
  const select = compileSelector(operand);
  return { find: (view) => select(view.json()), rest };
};

const countOf = (found: unknown[]): number =>
  found.length === 1 && Array.isArray(found[0]) ? found[0].length : found.length;

/** `QUERY [count] [not] [PREDICATE [VALUE]]`. */
export const parseAssertion = (text: string): Assertion => {
  const refuse = (why: string): never => {
    throw new JouetError("usage", `--expect: \`${text.slice(0, 200)}\` ${why}`);
  };
  if (text.length > LONGEST) refuse(`is longer than ${LONGEST} characters`);
  const [, word = "", after = ""] = text.trim().match(/^(status|duration|body|header|jsonpath)\b\s*(.*)$/is) ?? [];
  const kind = word.toLowerCase();
  const { find, rest } =
    (kind && queryOf(kind, after)) || refuse("must start with status, duration, body, header NAME or jsonpath PATH");
  const [, counts, isNegated, given = "", value = ""] =
    rest.trim().match(/^(count\b\s*)?(not\b\s*)?([=!<>]=?|[a-z]+\b)?\s*(.*)$/is) ?? [];

  const predicate = given.toLowerCase() || "exists";
  const [withValue, withoutValue] = [WITH_VALUE, WITHOUT_VALUE].map((table) => Object.hasOwn(table, predicate));
  if (withValue ? value === "" : !withoutValue || value !== "") {
    refuse(
      withValue
        ? `needs a value after ${given}`
        : "must go on with ==, !=, <, <=, >, >=, contains, startsWith, endsWith or matches and a value, or with isEmpty or exists",
    );
  }
  const isText = !counts && (kind === "header" || kind === "body");
  const test = WITH_VALUE[predicate]?.(wantedOf(value), isText) ?? (WITHOUT_VALUE[predicate] as Test);

  const actual = (view: ResponseView): unknown => {
    const found = find(view);
    return counts ? countOf(found) : found.length > 1 ? found : found[0];
  };
  const holds = (view: ResponseView): boolean => {
    const candidates =
      kind === "header" && !counts ? find(view) : [actual(view)].filter((found) => found !== undefined);
    // A missing value fails even a comparison such as `!= 5`.
    if (candidates.length === 0) return Boolean(isNegated) && predicate === "exists";
    return candidates.some(test) !== Boolean(isNegated);
  };
  return { text: text.trim(), isOnStatus: kind === "status", actual, holds };
};
