import { plural, shorten } from "../../../base/text/words.ts";

export interface Excerpt {
  lines: string[];
  truncated: boolean;
}

const TELLING = /[Ee]rror|ERROR|FAILED|panicked|[Aa]ssert/;
const AROUND = 2;
const LONGEST_LINE = 1000;

const BACKTRACE = /^\s*stack backtrace:$/i;
const FRAME = /^\s*\d+:\s/;
const FRAME_SOURCE = /^\s+at\s/;

/** Rust's backtraces are long enough to push the panic itself out of the excerpt. */
const foldBacktraces = (lines: string[]): string[] => {
  const folded: string[] = [];
  let open: { heading: string; frames: number } | undefined;
  for (const line of lines) {
    if (open && FRAME.test(line)) {
      folded[folded.length - 1] = `${open.heading} (${plural(++open.frames, "frame")} folded)`;
    } else if (!(open && FRAME_SOURCE.test(line))) {
      open = BACKTRACE.test(line) ? { heading: line, frames: 0 } : undefined;
      folded.push(line);
    }
  }
  return folded;
};

/** The places, in order, of the last `count` lines and of the first `count` telling ones before them. */
const placesToKeep = (lines: string[], count: number): number[] => {
  const tail = Math.max(0, lines.length - count);
  const places: number[] = [];
  const keep = (from: number, to: number): void => {
    for (let place = Math.max(from, (places.at(-1) ?? -1) + 1); place < to; place++) places.push(place);
  };
  for (let place = 0, found = 0; place < tail && found < count; place++) {
    if (!TELLING.test(lines[place] ?? "")) continue;
    found++;
    keep(place - AROUND, Math.min(tail, place + AROUND + 1));
  }
  keep(tail, lines.length);
  return places;
};

/** The part of a step's output that is likeliest to explain its failure. A `count` of 0 keeps all of it. */
export const excerptOf = (output: string[], count: number): Excerpt => {
  if (count === 0) return { lines: output, truncated: false };
  const all = foldBacktraces(output);
  const excerpt: Excerpt = { lines: [], truncated: false };
  let next = 0;
  for (const place of placesToKeep(all, count)) {
    const line = all[place] ?? "";
    // A character is at most two units long, and a minified bundle is too long to take apart whole.
    const shown = shorten(line.slice(0, 2 * LONGEST_LINE + 2), LONGEST_LINE);
    if (place > next) excerpt.lines.push(`... ${place - next} lines skipped`);
    excerpt.lines.push(shown);
    excerpt.truncated ||= place > next || shown !== line;
    next = place + 1;
  }
  return excerpt;
};
