import { JouetError } from "../../base/errors.ts";
import { describeQuery, type GitHub, type Variables } from "../api/client.ts";
import { type GraphqlError, graphqlFailure } from "../api/failures.ts";
import * as is from "../api/shape.ts";

export interface Operation {
  query: string;
  writes: boolean;
  /** What the token needs, spelled as in a workflow. GraphQL's refusals do not say. */
  needs: string;
}

const lacksPermission = ({ type, message }: GraphqlError): boolean =>
  type === "FORBIDDEN" || type === "INSUFFICIENT_SCOPES" || /not accessible|permission/i.test(message);

/** The data of an operation that GitHub raised no error about. An unreadable answer has none. */
export const send = async <Data>(
  github: GitHub,
  { query, writes, needs }: Operation,
  variables: Variables,
): Promise<Data | undefined> => {
  const { data, errors } = await github.graphql<Data>(query, variables, { writes });
  if (errors.length === 0) return data;
  const failure = graphqlFailure(errors);
  if (!errors.some(lacksPermission)) throw failure;
  throw new JouetError("remote", failure.message, { hint: `the token needs ${needs}` });
};

export const read = async <Data>(
  github: GitHub,
  query: string,
  variables: Variables,
  shape: is.Shape<Data>,
): Promise<Data> => {
  const data = await send(github, { query, writes: false, needs: "`pull-requests: read`" }, variables);
  if (!data) throw new JouetError("remote", "GitHub's answer holds no data");
  return is.checked(shape, data, describeQuery(query, variables));
};
