import * as is from "./shape.ts";

/** One page of a GraphQL list. A node that the token may not see is null. */
export interface Connection<Node> {
  pageInfo?: { hasNextPage: boolean; endCursor: string | null };
  nodes?: (Node | null)[] | null;
}

export const PageInfo = is.object({ hasNextPage: is.boolean, endCursor: is.nullable(is.string) });

/** A list whose nodes were asked for. Recorded answers may lack `pageInfo`. */
export const connectionOf = <Node>(
  node: is.Shape<Node>,
): is.Shape<Connection<Node> & { nodes: (Node | null)[] | null }> =>
  is.object({ pageInfo: is.optional(PageInfo), nodes: is.nullable(is.array(is.nullable(node))) });

export const nodesOf = <Node>(connection: Connection<Node> | null | undefined): Node[] =>
  connection?.nodes?.filter((node) => node !== null) ?? [];

export const nextCursor = (connection: Connection<unknown> | null | undefined): string | undefined =>
  (connection?.pageInfo?.hasNextPage && connection.pageInfo.endCursor) || undefined;
