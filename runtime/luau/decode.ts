import { isUtf8 } from "node:buffer";
import { HEADER_BYTES, TAG } from "./wire.ts";

class Decoder {
  readonly #bytes: Buffer;
  #at = HEADER_BYTES;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  value(): unknown {
    const tag = this.#bytes[this.#at++];
    switch (tag) {
      case TAG.nil:
        return undefined;
      case TAG.null:
        return null;
      case TAG.false:
      case TAG.true:
        return tag === TAG.true;
      case TAG.number:
        return this.#bytes.readDoubleLE(this.#advance(8));
      case TAG.string:
        return this.#string();
      case TAG.list:
        return this.#list();
      case TAG.object:
        return this.#object();
      default:
        throw new Error(`the Luau prelude wrote the unknown tag ${tag}`);
    }
  }

  #string(): string | Buffer {
    const start = this.#advance(this.#word());
    const text = this.#bytes.toString("utf8", start, this.#at);
    if (!text.includes("\ufffd")) return text;
    const raw = this.#bytes.subarray(start, this.#at);
    return isUtf8(raw) ? text : Buffer.from(raw);
  }

  #list(): unknown[] {
    const items: unknown[] = [];
    for (let left = this.#word(); left > 0; left--) items.push(this.value());
    return items;
  }

  #object(): Record<string, unknown> {
    const entries: [string, unknown][] = [];
    for (let left = this.#word(); left > 0; left--) entries.push([String(this.value()), this.value()]);
    // Unlike assignment, this makes `__proto__` a key like any other.
    return Object.fromEntries(entries);
  }

  #word(): number {
    return this.#bytes.readUInt32LE(this.#advance(4));
  }

  /** Returns where the skipped bytes start. */
  #advance(bytes: number): number {
    this.#at += bytes;
    return this.#at - bytes;
  }
}

/** The values in a message from Luau. None of them refers to `bytes`. */
export const decode = (bytes: Buffer): unknown[] => new Decoder(bytes).value() as unknown[];
