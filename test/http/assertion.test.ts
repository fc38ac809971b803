import fc from "fast-check";
import { expect, test } from "vitest";
import { JouetError } from "../../runtime/base/errors.ts";
import { parseAssertion } from "../../runtime/workspace/http/assertion.ts";
import { viewOf } from "../../runtime/workspace/http/view.ts";

const body = {
  name: "widget one",
  price: 12.5,
  tags: ["a", "b"],
  items: [{ n: 1 }, { n: 2 }],
  none: null,
  empty: [],
  "a b": true,
};
const headers = { "content-length": ["120"], vary: ["Accept", "Origin"] };
const view = viewOf({ status: 201, headers, body: Buffer.from(JSON.stringify(body)) }, 40);

test.each([
  ["status=201", true],
  ["STATUS == 200", false],
  ["status not >= 400", true],
  ["duration < 100", true],
  ["header Content-Length == 120", true],
  ["header content-length > 99", true],
  ["header vary == Origin", true],
  ["header vary count == 2", true],
  ["header etag", false],
  ["header etag not exists", true],
  ["header etag != x", false],
  ["header constructor exists", false],
  ["body contains widget", true],
  ['jsonpath $.name == "widget one"', true],
  ["jsonpath $.name == widget one", true],
  ["jsonpath $.price==12.5", true],
  ['jsonpath $.price == "12.5"', false],
  ["jsonpath $.name > 5", false],
  ["jsonpath $.name startsWith wid", true],
  ["jsonpath $.name endsWith wid", false],
  ["jsonpath $.name matches ^w.*e$", true],
  ["jsonpath $.tags includes b", true],
  ["jsonpath $ contains price", true],
  ["jsonpath $.tags count == 2", true],
  ["jsonpath $.items[*].n == [1,2]", true],
  ["jsonpath $.items[?@.n > 1] count = 1", true],
  ["jsonpath \"$['a b']\" == true", true],
  ["jsonpath $['a b'] exists", true],
  ["jsonpath $.none == null", true],
  ["jsonpath $.empty isEmpty", true],
  ["jsonpath $.tags not isEmpty", true],
  ["jsonpath $.missing count == 0", true],
  ["jsonpath $.missing not == 5", false],
])("%s is %s", (text, holds) => {
  expect(parseAssertion(text).holds(view)).toBe(holds);
});

test("any text is an assertion or gets a usage error", () => {
  const pieces = [
    "status",
    "header",
    "jsonpath",
    "body",
    "$",
    ".a",
    "[",
    "]",
    "'",
    '"',
    "\\",
    "count",
    "not",
    "==",
    "<",
    "matches",
    "(",
    "constructor",
    " ",
    " ",
    "1",
  ];
  const texts = fc.oneof(
    fc.string(),
    fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((parts) => parts.join("")),
  );
  const outcomeOf = (text) => {
    try {
      return typeof parseAssertion(text).holds(view);
    } catch (error) {
      return error instanceof JouetError ? error.code : error;
    }
  };
  fc.assert(
    fc.property(texts, (text) => void expect(["boolean", "usage"]).toContain(outcomeOf(text))),
    { seed: 8, numRuns: 3000 },
  );
});
