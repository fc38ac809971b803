export interface HttpRequest {
  method: string;
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | undefined;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: string;
}

/** One exchange, with no retry and no redirect. It rejects when no answer came. */
export type Transport = (request: HttpRequest, signal: AbortSignal) => Promise<HttpResponse>;
