import { type RequestContext, refusal } from "./refuse.ts";

/** A request's bytes, straight from the socket. Past the limit it stops reading. */
export const readBody = ({ env: { incoming } }: RequestContext, mostBytes: number): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const tooLarge = (): void => reject(refusal(413, `the body is larger than the limit of ${mostBytes} bytes`));
    if (Number(incoming.headers["content-length"]) > mostBytes) return tooLarge();
    const chunks: Buffer[] = [];
    let size = 0;
    incoming
      .on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size <= mostBytes) chunks.push(chunk);
        else tooLarge();
      })
      .on("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)))
      .on("error", () => reject(refusal(400, "the body was cut short")));
  });
