import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { getProxyForUrl } from "proxy-from-env";
import { JouetError } from "../errors.ts";

export interface HttpRequest {
  method: string;
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string | string[]>;
  body?: string | Buffer | undefined;
}

export interface HttpResponse {
  status: number;
  reason: string;
  /** Names are in lower case, each with all of its values. */
  headers: NodeJS.Dict<string[]>;
  body: Buffer;
}

export interface RequestLimits {
  signal: AbortSignal;
  timeoutMs: number;
  mostMiB: number;
}

export class NoAnswerInTime extends Error {}

const decompressed = (response: IncomingMessage, method: string): Readable => {
  const hasBody = method !== "HEAD" && response.statusCode !== 304 && response.statusCode !== 204;
  const { "content-encoding": encoding, "content-length": length } = response.headers;
  if (!hasBody || length === "0" || encoding !== "gzip") return response;
  const gunzip = process.getBuiltinModule("node:zlib").createGunzip();
  return response.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
};

const isUntrusted = ({ code = "" }: NodeJS.ErrnoException): boolean => /SELF_SIGNED|^UNABLE_TO_(GET|VERIFY)/.test(code);

/** The error for a certificate that is not trusted. Nothing was sent, and no retry would help. */
const untrusted = (url: string, { message }: Error): JouetError =>
  new JouetError("remote", `cannot trust ${new URL(url).origin}: ${message}`, {
    hint: "if it uses a private CA, set NODE_EXTRA_CA_CERTS to that CA's PEM file",
  });

const ignore = (): void => {};

/** When the answer comes before the body has been sent, Node frees the socket, and the failed write then has no listener. */
export const ignoreLateErrors = (socket: NodeJS.EventEmitter): void =>
  void socket.off("error", ignore).on("error", ignore);

/**
 * One exchange on the real network, through any proxy that the proxy variables name.
 * It is on node:http because a process's first `fetch` costs about four times as much.
 */
export const send = async (
  { method, url, headers, body }: HttpRequest,
  { signal, timeoutMs, mostMiB }: RequestLimits,
): Promise<HttpResponse> => {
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
    const timer = setTimeout(
      () => fail(new NoAnswerInTime(`no answer in ${Math.ceil(timeoutMs / 1000)}s`)),
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
    request.on("close", () => clearTimeout(timer)).on("error", fail);
    request.on("socket", ignoreLateErrors);
    request.on("response", (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      decompressed(response, method)
        .on("error", fail)
        .on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size > mostMiB * 1024 * 1024)
            fail(new JouetError("remote", `the answer from ${new URL(url).host} is larger than ${mostMiB} MiB`));
          else chunks.push(chunk);
        })
        .on("end", () => {
          const { statusCode = 0, statusMessage = "", headersDistinct } = response;
          resolve({ status: statusCode, reason: statusMessage, headers: headersDistinct, body: Buffer.concat(chunks) });
        });
    });
    request.end(body);
  });
};

/** Each header once, its values joined. */
export const joinedHeaders = ({ headers }: Pick<HttpResponse, "headers">): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, values = []]) => [name, values.join(", ")]));
