import { compile, type JSONValue } from "json-p3";
import { JouetError, messageOf } from "../../base/errors.ts";
import { finishesWithin } from "../../luau/watchdog.ts";

const LONGEST_PATH = 2000;
/** The time limit for one JSONPath, since `$..*..*` or a pattern can run for ever. */
const LONGEST_MS = 2000;

export type Selector = (document: unknown) => unknown[];

/** An RFC 9535 JSONPath. */
export const compileSelector = (path: string): Selector => {
  const refuse = (why: string): never => {
    throw new JouetError("usage", `the JSONPath \`${path.slice(0, 200)}\` ${why}`);
  };
  if (path.length > LONGEST_PATH) refuse(`is longer than ${LONGEST_PATH} characters`);
  const attempt = <T>(what: string, work: () => T): T => {
    try {
      return work();
    } catch (error) {
      return refuse(`${what}: ${messageOf(error)}`);
    }
  };
  const query = attempt("does not parse", () => compile(path));
  return (document) => {
    let values: unknown[] = [];
    const find = (): void => {
      values = document === undefined ? [] : query.query(document as JSONValue).values();
    };
    return attempt("cannot be followed", () => finishesWithin(LONGEST_MS, find))
      ? values
      : refuse(`takes more than ${LONGEST_MS / 1000}s`);
  };
};
