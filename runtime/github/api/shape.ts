import { isObject } from "../../base/collections.ts";
// Describes what an answer of GitHub's must look like. The rest of the project uses zod for this, but every command
// that talks to GitHub loads this file, and cannot spare zod's start-up time.

import { JouetError } from "../../base/errors.ts";

interface Mismatch {
  path: (string | number)[];
  expected: string;
  found: unknown;
}

/** Checks a value without copying it. Fields that a shape does not name are let through. */
export interface Shape<Value> {
  mismatch(value: unknown): Mismatch | undefined;
  /** Never set: it carries the type. */
  readonly type?: [Value];
}

export type Infer<Of> = Of extends Shape<infer Value> ? Value : never;

const passing = <Value>(expected: string, test: (value: unknown) => boolean): Shape<Value> => ({
  mismatch: (found) => (test(found) ? undefined : { path: [], expected, found }),
});

export const string: Shape<string> = passing("a string", (value) => typeof value === "string");
export const number: Shape<number> = passing("a number", (value) => typeof value === "number");
export const boolean: Shape<boolean> = passing("true or false", (value) => typeof value === "boolean");
export const time: Shape<string> = passing(
  "a time",
  (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
);
export const anything: Shape<unknown> = { mismatch: () => undefined };

export const oneOf = <const Word extends string>(...words: Word[]): Shape<Word> =>
  passing(`one of ${words.join(", ")}`, (value) => words.includes(value as Word));

/** It may be null, but not absent. */
export const nullable = <Value>(shape: Shape<Value>): Shape<Value | null> => ({
  mismatch: (value) => (value === null ? undefined : shape.mismatch(value)),
});

/** It may be absent, but not null. */
export const optional = <Value>(shape: Shape<Value>): Shape<Value | undefined> => ({
  mismatch: (value) => (value === undefined ? undefined : shape.mismatch(value)),
});

/** It may be null or absent. */
export const nullish = <Value>(shape: Shape<Value>): Shape<Value | null | undefined> => optional(nullable(shape));

const below = (key: string | number, mismatch: Mismatch): Mismatch => ({ ...mismatch, path: [key, ...mismatch.path] });

export const array = <Item>(item: Shape<Item>): Shape<Item[]> => ({
  mismatch(found) {
    if (!Array.isArray(found)) return { path: [], expected: "a list", found };
    for (const [index, each] of found.entries()) {
      const mismatch = item.mismatch(each);
      if (mismatch) return below(index, mismatch);
    }
    return undefined;
  },
});

type Fields = Record<string, Shape<unknown>>;
type OptionalKeys<Of extends Fields> = { [Key in keyof Of]: undefined extends Infer<Of[Key]> ? Key : never }[keyof Of];
type ObjectOf<Of extends Fields> = { [Key in Exclude<keyof Of, OptionalKeys<Of>>]: Infer<Of[Key]> } & {
  [Key in OptionalKeys<Of>]?: Exclude<Infer<Of[Key]>, undefined>;
};

export const object = <Of extends Fields>(fields: Of): Shape<ObjectOf<Of>> => {
  const entries = Object.entries(fields);
  return {
    mismatch(found) {
      if (!isObject(found)) return { path: [], expected: "an object", found };
      for (const [key, shape] of entries) {
        const mismatch = shape.mismatch(found[key]);
        if (mismatch) return below(key, mismatch);
      }
      return undefined;
    },
  };
};

/** An object with any keys. */
export const record = <Value>(shape: Shape<Value>): Shape<Record<string, Value>> => ({
  mismatch: (found) =>
    object(Object.fromEntries(Object.keys(isObject(found) ? found : {}).map((key) => [key, shape]))).mismatch(found),
});

/** An object of one of two kinds, told apart by whether it has `key`. */
export const byKey = <With, Without>(key: string, has: Shape<With>, lacks: Shape<Without>): Shape<With | Without> => ({
  mismatch: (value) => (isObject(value) && key in value ? has : lacks).mismatch(value),
});

/** The value itself is never shown, since it may be a token. */
const kindOf = (value: unknown): string => {
  if (value === null) return "null";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
};

const describe = ({ path, expected, found }: Mismatch): string => {
  const field = path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
  if (found === undefined) return field ? `has no \`${field}\`` : "is empty";
  return field
    ? `has ${kindOf(found)} at \`${field}\`, where ${expected} belongs`
    : `is ${kindOf(found)}, not ${expected}`;
};

/** An answer that arrived and cannot be understood. It is no outage, so asking again would not help. */
export class UnreadableResponseError extends JouetError {
  constructor(request: string, fault: string) {
    super("remote", `GitHub's answer to ${request} ${fault}`, {
      hint: "check that the API address is GitHub's and that no proxy changes its answers; otherwise report this as a bug in jouet",
    });
  }
}

/** What is wrong with a value, as in "has no `id`", or undefined if it has the shape. */
export const faultOf = (shape: Shape<unknown>, value: unknown): string | undefined => {
  const mismatch = shape.mismatch(value);
  return mismatch && describe(mismatch);
};

export const fits = <Value>(shape: Shape<Value>, value: unknown): value is Value => !shape.mismatch(value);

/** `value`, once it is known to have the shape. `request` says what it is the answer to, as in `GET /user`. */
export const checked = <Value>(shape: Shape<Value>, value: unknown, request: string): Value => {
  const mismatch = shape.mismatch(value);
  if (mismatch) throw new UnreadableResponseError(request, describe(mismatch));
  return value as Value;
};
