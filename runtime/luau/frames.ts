import type { Heap } from "./heap.ts";
import { CALL_INFO, CLOSURE, PRELUDE_NAME, PROTO, STATE, STRING } from "./layout.ts";

const INSTRUCTION_BYTES = 4;

/** Luau keeps a base line for each run of instructions, and a one-byte offset from it for each instruction. */
const lineAt = (heap: Heap, proto: number, savedPc: number): number => {
  const pc = Math.max((savedPc - heap.word(proto + PROTO.code)) / INSTRUCTION_BYTES - 1, 0);
  const run = pc >> heap.word(proto + PROTO.lineGapLog2);
  const base = heap.word(heap.word(proto + PROTO.lineBases) + run * 4);
  return base + heap.bytes.readUInt8(heap.word(proto + PROTO.lineOffsets) + pc);
};

const lineOfFrame = (heap: Heap, frame: number): number | undefined => {
  const closure = heap.word(heap.word(frame + CALL_INFO.closure));
  if (heap.bytes[closure + CLOSURE.isC]) return undefined;
  const proto = heap.word(closure + CLOSURE.proto);
  if (heap.text(heap.word(proto + PROTO.source) + STRING.data) === `=${PRELUDE_NAME}`) return undefined;
  return lineAt(heap, proto, heap.word(frame + CALL_INFO.savedPc));
};

/** The line that a thread has reached in the program. Read from memory, since a stopped VM cannot be asked. */
export const currentLine = (heap: Heap, thread: number): number | undefined => {
  try {
    const first = heap.word(thread + STATE.firstCallInfo);
    for (let frame = heap.word(thread + STATE.callInfo); frame > first; frame -= CALL_INFO.size) {
      const line = lineOfFrame(heap, frame);
      if (line !== undefined) return line;
    }
  } catch {
    // The VM can be stopped halfway through moving its stack, which leaves pointers that lead nowhere.
  }
  return undefined;
};

/** Above a host function's own frame are those of the prelude's `call` and of `exchange`. */
const FRAMES_ABOVE_HOST_FUNCTION = 2;

/** How many values the program takes from the host function that it is calling. */
export const resultsTaken = (heap: Heap, thread: number): number => {
  const frame = heap.word(thread + STATE.callInfo) - FRAMES_ABOVE_HOST_FUNCTION * CALL_INFO.size;
  const count = heap.bytes.readInt32LE(frame + CALL_INFO.resultCount);
  return count < 0 ? Infinity : count;
};
