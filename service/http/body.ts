import { type RequestContext, refusal } from "./refuse.ts";

interface PartialBody {
  bytes: number;
  evict(): void;
}

/** A limit on the memory of all bodies being read. Past it the largest is refused, so that small ones still get in. */
export class BodyBudget {
  readonly #bodies = new Set<PartialBody>();
  #freeBytes: number;

  constructor(bytes: number) {
    this.#freeBytes = bytes;
  }

  take(body: PartialBody, bytes: number): void {
    this.#bodies.add(body);
    body.bytes += bytes;
    this.#freeBytes -= bytes;
    if (this.#freeBytes < 0) [...this.#bodies].reduce((a, b) => (b.bytes > a.bytes ? b : a)).evict();
  }

  release(body: PartialBody): void {
    if (this.#bodies.delete(body)) this.#freeBytes += body.bytes;
  }
}

/** Reads a request's bytes from the socket. It rejects, and keeps none, past `maxBytes` or when `budget` evicts it. */
export const readBody = (
  { env: { incoming } }: RequestContext,
  maxBytes: number,
  budget?: BodyBudget,
): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const tooLarge = (): Error => refusal(413, `the body is larger than the limit of ${maxBytes} bytes`);
    if (Number(incoming.headers["content-length"]) > maxBytes) return reject(tooLarge());
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (error: Error): void => {
      incoming.off("data", keep);
      chunks.length = 0;
      budget?.release(body);
      reject(error);
    };
    const body: PartialBody = {
      bytes: 0,
      evict: () => refuse(refusal(503, "too many large bodies are arriving at once", { "retry-after": "10" })),
    };
    const keep = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      if (size > maxBytes) refuse(tooLarge());
      else budget?.take(body, chunk.length);
    };
    incoming
      .on("data", keep)
      .on("end", () => {
        budget?.release(body);
        resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      })
      .on("error", () => refuse(refusal(400, "the body was cut short")));
  });
