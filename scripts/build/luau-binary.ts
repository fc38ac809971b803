import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { MAX_MEMORY_BYTES, PAGE_BYTES } from "../../runtime/luau/layout.ts";

const SOURCE = `${import.meta.dirname}/../../node_modules/luau-web/src/lib/Luau.Web.Asyncify.js`;
const SHA256 = "922ec950bb3c30604cf06654ad554cded3a43d7d65378f292aefe506c0b2903b";

const PREAMBLE_BYTES = 8;
const SECTION = { custom: 0, table: 4, memory: 5, element: 9, data: 11, dataCount: 12 } as const;
const OPCODE = { i32Const: 0x41, end: 0x0b } as const;
const FUNCREF = 0x70;
const HAS_MAXIMUM = 1;

const ORIGINAL_TABLE_SIZE = 574;
/** The C function pointers that the patch adds. Each leads to an import, given here by its index. */
export const POINTER = { interrupt: ORIGINAL_TABLE_SIZE, exchange: ORIGINAL_TABLE_SIZE + 1 } as const;
const POINTED_IMPORTS = { releaseJSKeyList: 5, fd_close: 23 } as const;

/** The original's static data and C stack fit in this. */
const INITIAL_PAGES = 32;
/** Memory starts as zeros, so a run of them this long is left out of the data. */
const SKIPPED_ZEROS = 512;

/** Sections by id, in file order. The original has no custom sections, so no id repeats. */
export type Sections = Map<number, Buffer>;

/** LEB128 that reads the same signed or unsigned: a last byte with the sign bit set gets a zero after it. */
const leb = (n: number): number[] => (n < 0x40 ? [n] : [(n & 0x7f) | 0x80, ...leb(n >>> 7)]);

const readLeb = (bytes: Buffer, start: number): { value: number; end: number } => {
  let value = 0;
  for (let at = start; ; at++) {
    const byte = bytes.readUInt8(at);
    value |= (byte & 0x7f) << (7 * (at - start));
    if (byte < 0x80) return { value, end: at + 1 };
  }
};

const sized = (bytes: Buffer): Buffer => Buffer.concat([Buffer.from(leb(bytes.length)), bytes]);
const vector = (items: Buffer[]): Buffer => Buffer.concat([Buffer.from(leb(items.length)), ...items]);

/** A segment that is copied into table 0 or memory 0 at `offset` when an instance is made. */
const activeSegment = (offset: number, contents: Buffer): Buffer =>
  Buffer.concat([Buffer.from([0, OPCODE.i32Const, ...leb(offset), OPCODE.end]), contents]);

const memorySection = (pages: number): Buffer =>
  vector([Buffer.from([HAS_MAXIMUM, ...leb(pages), ...leb(MAX_MEMORY_BYTES / PAGE_BYTES)])]);

const extractWasm = (): Buffer => {
  // "AGFzbQ" is wasm's magic number in base64.
  const wasm = Buffer.from(/AGFzbQ[A-Za-z0-9+/=]+/.exec(readFileSync(SOURCE, "utf8"))?.[0] ?? "", "base64");
  const hash = createHash("sha256").update(wasm).digest("hex");
  if (hash !== SHA256) {
    throw new Error(`luau-web's wasm has SHA-256 ${hash}, but runtime/luau/layout.ts describes ${SHA256}`);
  }
  return wasm;
};

const splitSections = (wasm: Buffer): Sections => {
  const sections: Sections = new Map();
  for (let at = PREAMBLE_BYTES; at < wasm.length; ) {
    const { value: size, end } = readLeb(wasm, at + 1);
    sections.set(wasm.readUInt8(at), wasm.subarray(end, end + size));
    at = end + size;
  }
  return sections;
};

export const joinSections = (sections: Sections): Buffer<ArrayBuffer> =>
  Buffer.concat([
    Buffer.from("\0asm\x01\0\0\0"),
    ...[...sections].flatMap(([id, body]) => [Buffer.from([id]), sized(body)]),
  ]);

/** luau-web's binary with memory that can grow, and two more function pointers. Its code is left alone. */
export const patchedBinary = (): Sections => {
  const sections = splitSections(extractWasm());
  const pointed = Object.values(POINTED_IMPORTS).map((index) => Buffer.from(leb(index)));
  const tableSize = leb(ORIGINAL_TABLE_SIZE + pointed.length);
  // The original has one element segment, after a count of one byte.
  const originalElements = (sections.get(SECTION.element) as Buffer).subarray(1);
  return sections
    .set(SECTION.memory, memorySection(INITIAL_PAGES))
    .set(SECTION.table, vector([Buffer.from([FUNCREF, HAS_MAXIMUM, ...tableSize, ...tableSize])]))
    .set(SECTION.element, vector([originalElements, activeSegment(ORIGINAL_TABLE_SIZE, vector(pointed))]));
};

const dataSegments = (memory: Buffer): Buffer[] => {
  const gap = Buffer.alloc(SKIPPED_ZEROS);
  const segments: Buffer[] = [];
  for (let start = 0; start < memory.length; start++) {
    if (memory[start] === 0) continue;
    const found = memory.indexOf(gap, start);
    const end = found < 0 ? memory.length : found;
    segments.push(activeSegment(start, sized(memory.subarray(start, end))));
    start = end;
  }
  return segments;
};

/** The binary, changed so that each instance starts with a copy of `memory`. */
export const withInitialMemory = (sections: Sections, memory: Buffer): Sections => {
  const segments = dataSegments(memory);
  return new Map(sections)
    .set(SECTION.memory, memorySection(memory.length / PAGE_BYTES))
    .set(SECTION.dataCount, Buffer.from(leb(segments.length)))
    .set(SECTION.data, vector(segments));
};

export const withCustomSection = (sections: Sections, name: string, text: string): Sections =>
  new Map(sections).set(SECTION.custom, Buffer.concat([sized(Buffer.from(name)), Buffer.from(text)]));
