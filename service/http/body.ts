import { type RequestContext, refusal } from "./refuse.ts";

interface Holder {
  bytes: number;
  evict(): void;
}

/** Room for the bodies that are being read. When it runs out the largest gives way, so small ones still get in. */
export class BodyRoom {
  readonly #holders = new Set<Holder>();
  #left: number;

  constructor(bytes: number) {
    this.#left = bytes;
  }

  take(holder: Holder, bytes: number): void {
    this.#holders.add(holder);
    holder.bytes += bytes;
    this.#left -= bytes;
    if (this.#left < 0) [...this.#holders].reduce((a, b) => (b.bytes > a.bytes ? b : a)).evict();
  }

  release(holder: Holder): void {
    if (this.#holders.delete(holder)) this.#left += holder.bytes;
  }
}

/** A request's bytes, straight from the socket. Past the limit, or put out of its `room`, it keeps none of them. */
export const readBody = ({ env: { incoming } }: RequestContext, mostBytes: number, room?: BodyRoom): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const tooLarge = (): Error => refusal(413, `the body is larger than the limit of ${mostBytes} bytes`);
    if (Number(incoming.headers["content-length"]) > mostBytes) return reject(tooLarge());
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (error: Error): void => {
      incoming.off("data", keep);
      chunks.length = 0;
      room?.release(holder);
      reject(error);
    };
    const holder: Holder = {
      bytes: 0,
      evict: () => refuse(refusal(503, "too many large bodies are arriving at once", { "retry-after": "10" })),
    };
    const keep = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      if (size > mostBytes) refuse(tooLarge());
      else room?.take(holder, chunk.length);
    };
    incoming
      .on("data", keep)
      .on("end", () => {
        room?.release(holder);
        resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      })
      .on("error", () => refuse(refusal(400, "the body was cut short")));
  });
