import { JouetError } from "../base/errors.ts";
import { HEADER_BYTES, MAX_DEPTH, TAG } from "./wire.ts";

const TAG_AND_WORD = 5;

class Encoder {
  #bytes = Buffer.allocUnsafe(2048);
  #size = HEADER_BYTES;
  readonly #keys = new Map<string, number>();

  message(values: unknown[]): Buffer {
    this.#list(values, 0);
    this.#bytes.writeUInt32LE(this.#size, 0);
    return this.#bytes.subarray(0, this.#size);
  }

  #value(value: unknown, depth: number): void {
    if (typeof value === "string") this.#text(TAG.string, value);
    else if (typeof value === "number") this.#number(value);
    else if (typeof value === "boolean") this.#tag(value ? TAG.true : TAG.false);
    else if (value === null || value === undefined) this.#tag(TAG.nil);
    else if (typeof value === "bigint") this.#number(Number(value));
    else if (typeof value !== "object") throw new TypeError(`a ${typeof value} cannot be passed to Luau`);
    else if (ArrayBuffer.isView(value)) this.#binary(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    else if (depth > MAX_DEPTH) throw new JouetError("failed", `a value is nested more than ${MAX_DEPTH} deep`);
    else if (Array.isArray(value)) this.#list(value, depth);
    else this.#object(value as Record<string, unknown>, depth);
  }

  #list(items: unknown[], depth: number): void {
    this.#tagWithWord(TAG.list, items.length);
    for (const item of items) this.#value(item, depth + 1);
  }

  #object(object: Record<string, unknown>, depth: number): void {
    // A nil takes a slot in a table and so can change its order, which must be the same after a trip through JSON.
    const keys = Object.keys(object).filter((key) => object[key] !== undefined);
    this.#tagWithWord(TAG.object, keys.length);
    for (const key of keys) {
      this.#key(key);
      this.#value(object[key], depth + 1);
    }
  }

  #key(key: string): void {
    const known = this.#keys.get(key);
    if (known) {
      this.#tagWithWord(TAG.knownKey, known);
    } else {
      this.#keys.set(key, this.#keys.size + 1);
      this.#text(TAG.newKey, key);
    }
  }

  #text(tag: number, text: string): void {
    // No UTF-16 unit takes more than three bytes, so the length can be written afterwards.
    this.#reserve(TAG_AND_WORD + text.length * 3);
    const length = this.#bytes.write(text, this.#size + TAG_AND_WORD);
    this.#tagWithWord(tag, length);
    this.#size += length;
  }

  #binary(bytes: Uint8Array): void {
    this.#tagWithWord(TAG.string, bytes.length);
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#size);
    this.#size += bytes.length;
  }

  #number(value: number): void {
    this.#tag(TAG.number);
    this.#reserve(8);
    this.#size = this.#bytes.writeDoubleLE(value, this.#size);
  }

  #tag(tag: number): void {
    this.#reserve(1);
    this.#bytes[this.#size++] = tag;
  }

  #tagWithWord(tag: number, word: number): void {
    this.#reserve(TAG_AND_WORD);
    this.#bytes[this.#size] = tag;
    this.#size = this.#bytes.writeUInt32LE(word, this.#size + 1);
  }

  #reserve(bytes: number): void {
    if (this.#size + bytes <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.#bytes.length * 2, this.#size + bytes));
    this.#bytes.copy(larger, 0, 0, this.#size);
    this.#bytes = larger;
  }
}

/** A message for Luau. */
export const encode = (values: unknown[]): Buffer => new Encoder().message(values);
