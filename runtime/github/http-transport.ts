import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { getProxyForUrl } from "proxy-from-env";
import { JouetError } from "../errors.ts";
import type { HttpResponse, Transport } from "./transport.ts";

const TIMEOUT_MS = 30_000;
const MAX_BODY_BYTES = 256 * 1024 * 1024;

const decompressed = (response: IncomingMessage): Readable => {
  if (response.headers["content-encoding"] !== "gzip" || response.statusCode === 304) return response;
  const gunzip = process.getBuiltinModule("node:zlib").createGunzip();
  return response.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
};

const isUntrusted = ({ code = "" }: NodeJS.ErrnoException): boolean => /SELF_SIGNED|^UNABLE_TO_(GET|VERIFY)/.test(code);

/** Nothing was sent, and no retry would help. */
const untrusted = (url: string, { message }: Error): JouetError =>
  new JouetError("remote", `cannot trust ${new URL(url).origin}: ${message}`, {
    hint: "if it uses a private CA, set NODE_EXTRA_CA_CERTS to that CA's PEM file",
  });

/**
 * The real network, through any proxy that the proxy variables name.
 * It is on node:http because a process's first `fetch` costs about four times as much.
 */
export const httpTransport: Transport = async ({ method, url, headers, body }, signal) => {
  const secure = url.startsWith("https:");
  const proxy = getProxyForUrl(url);
  const agent = proxy ? (await import("./proxy-agent.ts")).proxyAgent(proxy, secure) : undefined;
  const http = secure ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
  // Node gives a DELETE's body no length by itself.
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };

  return new Promise<HttpResponse>((resolve, reject) => {
    const request = http.request(url, {
      method,
      agent,
      signal,
      headers: { ...headers, ...length, "accept-encoding": "gzip" },
    });
    const fail = (error: Error): void => {
      reject(isUntrusted(error) ? untrusted(url, error) : error);
      request.destroy();
    };
    const timer = setTimeout(() => fail(new Error(`no answer in ${TIMEOUT_MS / 1000}s`)), TIMEOUT_MS);
    request.on("close", () => clearTimeout(timer)).on("error", fail);
    request.on("response", (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      decompressed(response)
        .on("error", fail)
        .on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size > MAX_BODY_BYTES) fail(new JouetError("remote", "GitHub's answer is larger than 256 MiB"));
          else chunks.push(chunk);
        })
        .on("end", () => {
          const answered = response.headers as HttpResponse["headers"];
          resolve({ status: response.statusCode ?? 0, headers: answered, body: Buffer.concat(chunks).toString() });
        });
    });
    request.end(body);
  });
};
