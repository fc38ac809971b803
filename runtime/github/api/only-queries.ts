import { parse } from "graphql/language/parser.js";
import { JouetError } from "../../base/errors.ts";
import { LuauArgumentError } from "../../luau/argument-error.ts";

/** Parsed as GitHub will parse it, since a comment, a string or a second operation would fool a pattern. */
export const assertOnlyQueries = (document: string): void => {
  let definitions: ReturnType<typeof parse>["definitions"];
  try {
    ({ definitions } = parse(document, { noLocation: true }));
  } catch (error) {
    const { message, locations: [place] = [] } = error as {
      message: string;
      locations?: { line: number; column: number }[];
    };
    throw new LuauArgumentError(
      `the query does not parse${place ? ` at ${place.line}:${place.column}` : ""}: ${message}`,
    );
  }
  if (definitions.every((definition) => !("operation" in definition) || definition.operation === "query")) return;
  throw new JouetError("precondition", "github.graphql only runs queries, and this document holds another operation", {
    hint: "send a mutation with github.mutate, which needs `github.write` and --yes",
  });
};
