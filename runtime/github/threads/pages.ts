import { JouetError } from "../../base/errors.ts";
import type { GitHub } from "../api/client.ts";
import { type Connection, connectionOf, nodesOf } from "../api/connection.ts";
import * as is from "../api/shape.ts";
import { read } from "./request.ts";

/** A paged list on a GraphQL type. */
export interface PagedList<Node> {
  on: string;
  field: string;
  nodes: string;
  shape: is.Shape<Node>;
}

const PAGE_INFO = "pageInfo{hasNextPage endCursor}";

export const firstPage = ({ field, nodes }: PagedList<unknown>, directive = ""): string =>
  `${field}(first:100)${directive}{${PAGE_INFO} nodes{${nodes}}}`;

const pageAfter = async <Node>(
  github: GitHub,
  list: PagedList<Node>,
  id: string,
  c: string | null,
): Promise<Connection<Node>> => {
  const selection = `${list.field}(first:100,after:$c){${PAGE_INFO} nodes{${list.nodes}}}`;
  const query = `query($id:ID!,$c:String){node(id:$id){...on ${list.on}{${selection}}}}`;
  const shape = is.object({ node: is.nullable(is.object({ [list.field]: is.nullish(connectionOf(list.shape)) })) });
  const { node } = await read(github, query, { id, c }, shape);
  const page = node?.[list.field];
  // A cursor that stands still would be followed for ever.
  if (page && !(page.pageInfo?.hasNextPage && page.pageInfo.endCursor === c)) return page;
  throw new JouetError("remote", `GitHub did not give the next page of ${list.field}`, { hint: "try again" });
};

/** Every node of the list on the object `id`. `first` is its first page, where that is already read. */
export const allNodes = async <Node>(
  github: GitHub,
  list: PagedList<Node>,
  id: string,
  first?: Connection<Node> | null,
): Promise<Node[]> => {
  const nodes: Node[] = [];
  let page = first ?? (await pageAfter<Node>(github, list, id, null));
  for (;;) {
    nodes.push(...nodesOf(page));
    if (!page.pageInfo?.hasNextPage) return nodes;
    page = await pageAfter<Node>(github, list, id, page.pageInfo.endCursor);
  }
};
