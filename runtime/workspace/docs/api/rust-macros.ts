const OPENS = /^(\s*)(?:\w+::)*\w+! ?\{$/;
const PRELUDE = /^\s*(\/\/|#!?\[|$)/;
const ITEM = /^\s*(pub\b|mod |use |impl\b|if #\[|(\w+::)*\w+! ?\{$)/;
/** The arms of `cfg_if!`. */
const FIRST_ARM = /^(\s*)if #\[.*\{$/;
const NEXT_ARM = /^(\s*)\} else\b.*\{$/;

const holdsItems = (lines: string[], from: number): boolean => {
  let at = from;
  while (at < lines.length && PRELUDE.test(lines[at] ?? "")) at++;
  return ITEM.test(lines[at] ?? "");
};

/**
 * Many crates wrap plain items in a macro, such as `cfg_if!` or tokio's `cfg_rt!`, where a parser sees only tokens.
 * This blanks the wrapper's lines, which it knows by their indentation.
 */
export const unwrapMacros = (text: string): string => {
  const open: (string | undefined)[] = [];
  const unwrap = (line: string, at: number, lines: string[]): string => {
    const indent = line.match(FIRST_ARM)?.[1] ?? line.match(OPENS)?.[1];
    if (indent !== undefined && holdsItems(lines, at + 1)) open.push(indent);
    else if (open.length === 0) return line;
    else if (line === `${open.at(-1)}}`) open.pop();
    else if (line.match(NEXT_ARM)?.[1] !== open.at(-1)) return line;
    return "";
  };
  return text.split("\n").map(unwrap).join("\n");
};

/** The macros that a file puts at its crate's root, told without parsing it. */
export const exportedMacros = (text: string): string[] =>
  text
    .split("#[macro_export")
    .slice(1)
    .flatMap((after) => after.match(/^[ \t]*macro_rules! *(\w+)/m)?.[1] ?? []);

/** The words in a file's `impl` headers, among which is each type that it adds to. */
export const implWords = (text: string): Set<string> =>
  new Set(text.match(/^[ \t]*(?:unsafe )?impl\b[^{;]{0,1000}/gm)?.flatMap((header) => header.split(/\W+/)));
