// Reads a mutation's document, and answers its selection with queries once the mutation is known to have been made.
import type { FieldNode, SelectionSetNode } from "graphql/language/ast.js";
import { parse } from "graphql/language/parser.js";
import { valueFromASTUntyped } from "graphql/utilities/valueFromASTUntyped.js";
import { isObject } from "../../base/collections.ts";
import { JouetError } from "../../base/errors.ts";
import type { GitHub } from "../api/client.ts";
import * as is from "../api/shape.ts";

export interface Mutation {
  name: string;
  /** Its key in the answer: its alias, or its name. */
  key: string;
  input: Record<string, unknown>;
  selection: SelectionSetNode;
}

/** An object on GitHub that a field of a mutation's payload stands for. */
export class NodeRef {
  readonly id: unknown;
  readonly type: string;

  constructor(id: unknown, type: string) {
    this.id = id;
    this.type = type;
  }
}

export interface Payload {
  [field: string]: NodeRef | Payload | string | null;
}

const keyOf = ({ alias, name }: FieldNode): string => (alias ?? name).value;

const sourceOf = ({ loc }: SelectionSetNode): string => loc?.source.body.slice(loc.start, loc.end) ?? "";

const definitionsOf = (query: string): ReturnType<typeof parse>["definitions"] => {
  try {
    return parse(query).definitions;
  } catch {
    return [];
  }
};

/** Undefined unless the request is one plain mutation. Of several, some may have been made and others not. */
export const readMutation = (request: unknown): Mutation | undefined => {
  if (!isObject(request) || typeof request.query !== "string") return undefined;
  const [operation, ...others] = definitionsOf(request.query);
  if (!operation || !("operation" in operation) || operation.operation !== "mutation" || others.length > 0)
    return undefined;
  const [field, ...siblings] = operation.selectionSet.selections;
  if (field?.kind !== "Field" || siblings.length > 0 || field.directives?.length) return undefined;
  // The selection is asked for again in a query, which has none of the mutation's variables.
  if (!field.selectionSet || sourceOf(field.selectionSet).includes("$")) return undefined;

  const defaults = (operation.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
    variable.name.value,
    defaultValue && valueFromASTUntyped(defaultValue),
  ]);
  const variables = { ...Object.fromEntries(defaults), ...(isObject(request.variables) && request.variables) };
  const argument = field.arguments?.find(({ name }) => name.value === "input");
  const input = argument && valueFromASTUntyped(argument.value, variables);
  return isObject(input)
    ? { name: field.name.value, key: keyOf(field), input, selection: field.selectionSet }
    : undefined;
};

export const readNode = async <Node>(
  github: GitHub,
  { id, type }: NodeRef,
  fields: string,
  shape: is.Shape<Node>,
): Promise<Node> => {
  const query = `query($id:ID!){node(id:$id){... on ${type}${fields}}}`;
  const { node } = await github.query(query, { id }, is.object({ node: is.anything }));
  if (!node) throw new JouetError("not_found", `GitHub no longer shows the ${type} ${id}`);
  return is.checked(shape, node, `the query for the ${type} ${id}`);
};

/** What GitHub would have answered for `selection`. */
export const select = async (github: GitHub, payload: Payload, selection: SelectionSetNode): Promise<object> => {
  const answer: Record<string, unknown> = {};
  for (const field of selection.selections) {
    const value = field.kind === "Field" ? payload[field.name.value] : undefined;
    if (field.kind !== "Field" || value === undefined)
      throw new JouetError(
        "remote",
        "the mutation was made, but its answer holds a field that cannot be read afterwards",
      );
    const inner = field.selectionSet;
    if (!inner || !isObject(value)) answer[keyOf(field)] = value;
    else if (value instanceof NodeRef)
      answer[keyOf(field)] = await readNode(github, value, sourceOf(inner), is.anything);
    else answer[keyOf(field)] = await select(github, value, inner);
  }
  return answer;
};
