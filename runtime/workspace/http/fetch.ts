import { JouetError, messageOf } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { type HttpRequest, type HttpResponse, NoAnswerInTime, send } from "../../base/http/send.ts";
import { VERSION } from "../../base/version.ts";
import { assertReachable } from "./reach.ts";

export interface FetchOptions {
  timeoutMs: number;
  mostMiB: number;
  follows: boolean;
}

/** A repository's routine is answered on the service's main thread, where a large body would hold everyone up. */
export const mostBodyMiB = ({ confinedTo }: Pick<Host, "confinedTo">): number => (confinedTo ? 4 : 64);

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Any other header may be a credential, whatever its name, so it stays with the origin that it was meant for. */
const HARMLESS = ["accept", "accept-language", "content-type", "user-agent"];

const redirected = (request: HttpRequest, { status }: HttpResponse, to: URL): HttpRequest => {
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
  const isElsewhere = to.origin !== new URL(request.url).origin;
  const isKept = (name: string): boolean =>
    (!isElsewhere || HARMLESS.includes(name)) && !(becomesGet && name === "content-type");
  return {
    url: to.href,
    headers: Object.fromEntries(Object.entries(request.headers).filter(([name]) => isKept(name))),
    ...(becomesGet ? { method: "GET" } : { method: request.method, body: request.body }),
  };
};

const failureOf = (error: unknown, { host }: URL, { timeoutMs }: FetchOptions): JouetError => {
  if (error instanceof JouetError) return error;
  if (error instanceof NoAnswerInTime)
    return new JouetError("timeout", `no answer from ${host} in ${timeoutMs / 1000}s`);
  // Trying each of a name's addresses fails with no message of its own.
  return new JouetError("remote", `cannot reach ${host}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`);
};

/** A request to anywhere that the host allows, which is checked again at each redirect. */
export const fetchUrl = async (
  host: Pick<Host, "confinedTo" | "signal" | "clock">,
  first: HttpRequest,
  fetching: FetchOptions,
): Promise<HttpResponse> => {
  const { signal, clock } = host;
  const deadline = clock.now() + fetching.timeoutMs;
  let request = {
    ...first,
    headers: { "user-agent": `jouet/${VERSION}`, accept: "*/*", ...first.headers },
  } as HttpRequest;
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const url = new URL(request.url);
    assertReachable(host, url);
    const answer = await send(request, { signal, timeoutMs: deadline - clock.now(), mostMiB: fetching.mostMiB }).catch(
      (error: unknown) => {
        signal.throwIfAborted();
        throw failureOf(error, url, fetching);
      },
    );
    const [location] = answer.headers.location ?? [];
    if (!fetching.follows || !location || !REDIRECTS.includes(answer.status)) return answer;
    if (!URL.canParse(location, url) || !/^https?:$/.test(new URL(location, url).protocol)) {
      throw new JouetError("remote", `${url.host} redirects to something that is not an http or https URL`);
    }
    request = redirected(request, answer, new URL(location, url));
  }
  throw new JouetError("remote", `${new URL(first.url).host} redirects more than ${MOST_REDIRECTS} times`);
};
