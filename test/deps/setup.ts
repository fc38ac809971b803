import { join } from "node:path";
import { answerAsRegistries, registryVariables } from "../../fixtures/registries/registries.ts";
import { server } from "../http/server.ts";
import { user, write } from "../support/cli.ts";

export const advisory = (id, [ecosystem, name, version], { affected = {}, ...more } = {}) => ({
  id,
  affected: [{ package: { ecosystem, name }, versions: [version], ...affected }],
  ...more,
});

/** A user with these files, whose every registry is one server on loopback. `faults` are answered first, in order. */
export const project = async (files = {}, advisories = []) => {
  const me = await user();
  const faults = [];
  const { url, host, requests } = await server((request) => faults.shift() ?? answerAsRegistries(advisories, request));
  Object.assign(me.env, registryVariables(url));
  for (const [name, text] of Object.entries(files)) write(join(me.cwd, name), text);
  const queries = () => requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body).queries);
  return {
    ...me,
    host,
    faults,
    requests,
    queries,
    deps: (command, ...words) => me.jouet("deps", command, "--json", ...words),
  };
};
