/** Edits between two words, a swap of neighbours counting as one, since that is the commonest slip. */
export const distance = (a: string, b: string): number => {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        (above[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        (above[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? (older[j - 2] ?? 0) + 1 : Infinity,
      );
    }
    [older, above] = [above, row];
  }
  return above[b.length] ?? 0;
};

const LONGEST = 200;

/** Lower is nearer; Infinity is too far to suggest. A word cut short ranks behind any typo. */
const remoteness = (word: string, candidate: string): number => {
  const allowed = Math.min(3, Math.floor(Math.max(word.length, candidate.length) / 3));
  const edits = Math.abs(word.length - candidate.length) > allowed ? Infinity : distance(word, candidate);
  if (edits <= allowed) return edits;
  return word.length >= 2 && candidate.startsWith(word) ? 4 : Infinity;
};

// Dashes that every flag shares would make `--a` look like `--b`.
const essence = (word: string): string => word.replace(/^-+/, "").toLowerCase();

/** The candidates that `word` may be a slip for, nearest first. */
export const nearest = (word: string, candidates: Iterable<string>, max = 3): string[] => {
  if (word.length > LONGEST) return [];
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, score: remoteness(essence(word), essence(candidate)) }))
    .filter(({ score }) => score < Infinity)
    .sort((a, b) => a.score - b.score)
    .slice(0, max)
    .map(({ candidate }) => candidate);
};
