import type { DocumentNode, FieldNode, SelectionSetNode } from "graphql/language/ast.js";
import { parse } from "graphql/language/parser.js";

/** The engine sends the same few queries over and over, and parsing is most of the work. */
const parsed = new Map<string, DocumentNode>();
const MAX_PARSED = 100;
const LONGEST_KEPT = 20_000;
const MAX_PAGE_SIZE = 100;

const documentOf = (query: string): DocumentNode => {
  const document = parsed.get(query) ?? parse(query, { noLocation: true });
  if (parsed.size === MAX_PARSED) parsed.clear();
  if (query.length <= LONGEST_KEPT) parsed.set(query, document);
  return document;
};

/** Undefined for a field that is not paged. A size that the request does not state is taken to be the largest. */
const pageSizeOf = (field: FieldNode, variables: Record<string, unknown>): number | undefined => {
  const value = field.arguments?.find(({ name }) => name.value === "first" || name.value === "last")?.value;
  if (!value) return undefined;
  const size = Number(value.kind === "Variable" ? variables[value.name.value] : "value" in value && value.value);
  return size >= 1 && size < MAX_PAGE_SIZE ? size : MAX_PAGE_SIZE;
};

/** How many pages GitHub would fetch for the document, if every page came back full. */
const countFetches = ({ definitions }: DocumentNode, variables: Record<string, unknown>): number => {
  const fragments = new Map(
    definitions.flatMap((node) => (node.kind === "FragmentDefinition" ? [[node.name.value, node.selectionSet]] : [])),
  );
  const counted = new Map<string, number>();
  const inFragment = (name: string): number => {
    // The 0 ends a fragment that includes itself.
    if (!counted.has(name)) counted.set(name, 0).set(name, inSelections(fragments.get(name)));
    return counted.get(name) ?? 0;
  };
  const inSelections = (set: SelectionSetNode | undefined): number =>
    (set?.selections ?? []).reduce((sum, node) => {
      if (node.kind === "FragmentSpread") return sum + inFragment(node.name.value);
      const inner = inSelections(node.selectionSet);
      const size = node.kind === "Field" ? pageSizeOf(node, variables) : undefined;
      return sum + (size === undefined ? inner : 1 + size * inner);
    }, 0);
  return definitions.reduce(
    (sum, node) => sum + (node.kind === "OperationDefinition" ? inSelections(node.selectionSet) : 0),
    0,
  );
};

/** A query that would cost more asks for over 500,000 nodes, and GitHub refuses it. */
const MAX_POINTS = 5000;

/**
 * The points that a GraphQL request will cost, by GitHub's formula. The headers cannot tell, since they also count what
 * other requests and other services spent meanwhile. One that GitHub will refuse to run costs the least.
 */
export const queryCost = (body: string): number => {
  if (!/first|last/.test(body)) return 1;
  try {
    const { query, variables } = JSON.parse(body) as { query: string; variables?: Record<string, unknown> | null };
    const points = Math.round(countFetches(documentOf(query), variables ?? {}) / 100);
    return points > 1 && points <= MAX_POINTS ? points : 1;
  } catch {
    return 1;
  }
};
