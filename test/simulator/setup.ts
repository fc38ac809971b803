import { Simulator } from "../../fixtures/github/index.ts";
import { simulatedClock } from "../../runtime/base/clock.ts";

const { signal } = new AbortController();

export const setup = () => {
  const clock = simulatedClock(Date.parse("2027-01-02T10:00:00Z"));
  const sim = new Simulator({ clock });
  const repo = sim.repo("acme/widgets");
  const pr = repo.openPr({ title: "Add a widget", head: "feature" });

  const send = async (method, path, { body, token = "t", headers } = {}) => {
    const url = new URL(path, "https://api.github.com").href;
    const request = {
      method,
      url,
      headers: { authorization: `bearer ${token}`, ...headers },
      body: JSON.stringify(body),
    };
    const response = await sim.transport(request, signal);
    const isJson = response.headers["content-type"]?.includes("json");
    return { ...response, json: isJson ? JSON.parse(response.body) : undefined };
  };
  const rest = (method, path, options) => send(method, `/repos/acme/widgets${path}`, options);
  const get = async (path) => (await rest("GET", path)).json;
  const graphql = async (query, variables, token) =>
    (await send("POST", "/graphql", { body: { query, variables }, token })).json;
  const queryPr = (fields, token) =>
    graphql(`{ repository(owner: "acme", name: "widgets") { pullRequest(number: 1) { ${fields} } } }`, {}, token);
  const readPr = async (fields) => {
    const { data, errors } = await queryPr(fields);
    if (errors) throw new Error(JSON.stringify(errors));
    return data.repository.pullRequest;
  };
  const sleep = (ms) => clock.sleep(ms, signal);
  return { sim, repo, pr, send, rest, get, graphql, queryPr, readPr, sleep };
};
