import { type Command, type CommandArgument, type ParsedScript, parse, type WordPart } from "unbash";

/** The longest command line that is parsed. Some take time that grows with the square of their length. */
const LONGEST_SCRIPT = 64 * 1024;

export interface Word {
  /** Without its quotes. An expansion stays as it was written. */
  value: string;
  /** As it was written. */
  text: string;
  /** Whether `value` is what the program gets. */
  isLiteral: boolean;
}

/** Undefined for what bash would refuse: the parser's guess at the rest can take quoted text for commands. */
export const parseScript = (text: string): ParsedScript | undefined => {
  if (text.length > LONGEST_SCRIPT) return undefined;
  const script = parse(text);
  return script.errors?.length ? undefined : script;
};

const isLiteral = (part: WordPart): boolean =>
  part.type === "DoubleQuoted"
    ? part.parts.every(isLiteral)
    : part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";

const toWord = (word: CommandArgument): Word =>
  word.type === "Assignment"
    ? { value: word.text, text: word.text, isLiteral: false }
    : { value: word.value, text: word.text, isLiteral: word.parts?.every(isLiteral) ?? true };

/** The program and its arguments, without assignments and redirections. */
export const wordsOf = ({ name, args }: Command): Word[] => (name ? [name, ...args].map(toWord) : []);

export const baseName = (program: string): string => program.slice(program.lastIndexOf("/") + 1);

/** A set, from its members with spaces between them. */
export const setOf = (names: string): Set<string> => new Set(names.split(/\s+/));
