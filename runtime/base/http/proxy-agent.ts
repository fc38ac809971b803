import type { Agent } from "node:http";
// These are CommonJS, and in the bundle an `import()` of one has no named exports. So this file is what loads lazily.
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { JouetError } from "../errors.ts";

const agents = new Map<string, Agent>();

export const proxyAgent = (proxy: string, secure: boolean): Agent => {
  // The address is not repeated, as it may hold a password.
  if (!URL.canParse(proxy))
    throw new JouetError("usage", `the proxy in ${secure ? "HTTPS" : "HTTP"}_PROXY or ALL_PROXY is not a URL`, {
      hint: "write it as http://USER:PASSWORD@HOST:PORT, with any # or / in the password percent-encoded",
    });
  const key = `${secure} ${proxy}`;
  const agent = agents.get(key) ?? new (secure ? HttpsProxyAgent : HttpProxyAgent)(proxy, { keepAlive: true });
  agents.set(key, agent);
  return agent;
};
