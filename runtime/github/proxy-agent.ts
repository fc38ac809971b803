import type { Agent } from "node:http";
// These are CommonJS, and in the bundle an `import()` of one has no named exports. So this file is what loads lazily.
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";

const agents = new Map<string, Agent>();

export const proxyAgent = (proxy: string, secure: boolean): Agent => {
  const key = `${secure} ${proxy}`;
  const agent = agents.get(key) ?? new (secure ? HttpsProxyAgent : HttpProxyAgent)(proxy, { keepAlive: true });
  agents.set(key, agent);
  return agent;
};
