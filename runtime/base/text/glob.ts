import { JouetError } from "../errors.ts";

// Matched by hand and not through a regular expression, which a routine's pattern could make run for hours.

const MAX_PATTERN = 1024;
const MAX_PATH = 4096;
const MAX_ALTERNATIVES = 256;

/** On a mismatch it backs up to the last `star` only, so it takes at most the product of the two lengths. */
const fitsSequence = (
  pattern: string[],
  items: string[],
  star: string,
  fits: (part: string, item: string) => boolean,
): boolean => {
  let [at, lastStar, resume] = [0, -1, 0];
  for (let read = 0; read < items.length; ) {
    const part = pattern[at];
    if (part === star) [lastStar, resume] = [at++, read];
    else if (part !== undefined && fits(part, items[read] as string)) [at, read] = [at + 1, read + 1];
    else if (lastStar >= 0) [at, read] = [lastStar + 1, ++resume];
    else return false;
  }
  return pattern.slice(at).every((part) => part === star);
};

/** Whether a whole name fits a pattern of `*` and `?`. */
export const fitsWildcard = (pattern: string, name: string): boolean =>
  fitsSequence([...pattern], [...name], "*", (part, character) => part === "?" || part === character);

const alternativesOf = (pattern: string): string[] => {
  const [open, done] = [[pattern], [] as string[]];
  for (let next = open.pop(); next !== undefined; next = open.pop()) {
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next);
    if (group) open.push(...(group[1] ?? "").split(",").map((choice) => next.replace(group[0], () => choice)));
    else done.push(next);
    if (open.length + done.length > MAX_ALTERNATIVES)
      throw new JouetError("usage", `a glob can have at most ${MAX_ALTERNATIVES} alternatives`);
  }
  return done;
};

/** Whether a path fits a glob of `*`, `?`, `{a,b}` and `**`. Only `**` crosses a slash. */
export const fitsGlob = (pattern: string, path: string): boolean => {
  if (pattern.length > MAX_PATTERN || path.length > MAX_PATH) {
    throw new JouetError("usage", `a glob can have at most ${MAX_PATTERN} characters, and its path ${MAX_PATH}`);
  }
  // `docs/**` is what is inside the folder, and not a file named `docs`.
  const partsOf = (plain: string): string[] => plain.replace(/\/\*\*$/, "/**/*").split("/");
  return alternativesOf(pattern).some((plain) => fitsSequence(partsOf(plain), path.split("/"), "**", fitsWildcard));
};
