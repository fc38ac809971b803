import { JouetError } from "../../base/errors.ts";
import { describeQuery, type GitHub } from "../api/client.ts";
import {
  type GraphqlError,
  graphqlFailure,
  isPlanRefusal,
  QueryTooHeavyError,
  TransientError,
} from "../api/failures.ts";
import * as is from "../api/shape.ts";

/** One of several queries that share a request. `at` is its place there, which its variables' names end in. */
export interface Lookup {
  variables: Record<string, [type: string, value: unknown]>;
  select(at: number): string;
  /** A top-level field that it also needs. */
  beside?: string | undefined;
  /** The same query with a shorter page. */
  smaller?: Lookup | undefined;
}

/** Gives `text`, unless the host lacks one of the fields or types in `names`. */
type Optional = (names: string, text: string) => string;

export type Fragments = (optional: Optional) => Record<string, string>;

export interface LookupResult<Value> {
  value: Value | null | undefined;
  /** Refusals within this lookup. Their paths start below its alias. */
  forbidden: Required<GraphqlError>[];
  viewer: { login: string } | null | undefined;
  /** Names the request in a message. */
  request: string;
}

/** In a busy repository, GitHub does not answer for many more PRs within its ten seconds. */
export const PRS_A_REQUEST = 25;

/** In a client's `memory`, another number of named PRs to ask for at once. */
export const BATCH_SIZE = "PRs a request";

const Viewer = is.object({ viewer: is.nullish(is.object({ login: is.string })) });

/** A request for this many PRs is not cut further. */
export const SMALLEST_SPLIT = 10;

const canShrink = (lookups: Lookup[]): boolean =>
  lookups.length > SMALLEST_SPLIT || lookups.some(({ smaller }) => smaller);

const buildQuery = (lookups: Lookup[], fragments: Record<string, string>): string => {
  const declared = lookups.flatMap(({ variables }, at) =>
    Object.entries(variables).map(([name, [type]]) => `$${name}${at}:${type}`),
  );
  const beside = new Set(lookups.flatMap((lookup) => lookup.beside ?? []));
  const parts = [
    `query(${declared.join(",")}){${[...lookups.map(({ select }, at) => `l${at}:${select(at)}`), ...beside].join(" ")}}`,
  ];
  // GitHub refuses a fragment that is not used. The loop also visits the parts that it adds.
  const used = new Set<string>();
  for (const part of parts) {
    for (const [, name = ""] of part.matchAll(/\.\.\.(\w+)/g)) {
      if (!used.has(name)) parts.push(`fragment ${name} ${fragments[name]}`);
      used.add(name);
    }
  }
  return parts.join(" ").replace(/\s+/g, " ");
};

const unknownName = ({ message }: GraphqlError): string[] =>
  message.match(/^(?:Field '|No such type |Cannot query field "|Unknown type ")(\w+)/)?.slice(1) ?? [];

/** Answers the lookups in one request. */
export const lookUpAtOnce = async <Value>(
  github: GitHub,
  lookups: Lookup[],
  fragments: Fragments,
): Promise<LookupResult<Value>[]> => {
  const lacking = github.remembered("names the schema lacks", () => new Set<string>());
  const asked = new Set<string>();
  const optional: Optional = (names, text) => {
    if (names.split(" ").some((name) => lacking.has(name))) return "";
    for (const name of names.split(" ")) asked.add(name);
    return text;
  };
  const variables = lookups.flatMap((lookup, at) =>
    Object.entries(lookup.variables).map(([name, [, value]]) => [name + at, value]),
  );
  const query = buildQuery(lookups, fragments(optional));
  const { data, errors } = await github.graphql<Record<string, unknown>>(query, Object.fromEntries(variables), {
    writes: false,
    canShrink: canShrink(lookups),
  });

  // An older Enterprise Server refuses the whole query for one field that it does not have.
  const unknown = errors.flatMap(unknownName).filter((name) => asked.has(name));
  for (const name of unknown) lacking.add(name);
  if (unknown.length > 0) return lookUpAtOnce(github, lookups, fragments);

  const forbidden = errors.filter(
    (error): error is Required<GraphqlError> =>
      (error.type === "FORBIDDEN" || isPlanRefusal(error.message)) && Boolean(error.path),
  );
  if (errors.length > (data ? forbidden.length : 0)) throw graphqlFailure(errors);
  if (!data) throw new JouetError("remote", "GitHub's answer holds no data");
  const { viewer } = is.checked(Viewer, data, describeQuery(query, {}));
  return lookups.map((lookup, at) => ({
    value: data[`l${at}`] as Value | null | undefined,
    forbidden: forbidden
      .filter(({ path }) => path[0] === `l${at}`)
      .map((error) => ({ ...error, path: error.path.slice(1) })),
    viewer,
    request: describeQuery(
      `{${lookup.select(at)}}`,
      Object.fromEntries(Object.entries(lookup.variables).map(([name, [, value]]) => [name, value])),
    ),
  }));
};

/** Answers the lookups in order, `size` to a request. A large request that GitHub gives up on is halved. */
export const lookUp = async <Value>(
  github: GitHub,
  lookups: Lookup[],
  fragments: Fragments,
  size = 50,
): Promise<LookupResult<Value>[]> => {
  const answers: LookupResult<Value>[] = [];
  for (let from = 0; from < lookups.length; from += size) {
    const batch = lookups.slice(from, from + size);
    try {
      answers.push(...(await lookUpAtOnce<Value>(github, batch, fragments)));
    } catch (error) {
      const gaveUp =
        error instanceof QueryTooHeavyError || (error instanceof TransientError && error.kind === "outage");
      if (!gaveUp || !canShrink(batch)) throw error;
      const lighter = batch.map((lookup) => lookup.smaller ?? lookup);
      answers.push(...(await lookUp<Value>(github, lighter, fragments, Math.ceil(batch.length / 2))));
    }
  }
  return answers;
};
