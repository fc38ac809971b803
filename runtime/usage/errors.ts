import { JouetError } from "../base/errors.ts";
import { nearest } from "../base/text/nearest.ts";
import { shorten, stripControls } from "../base/text/words.ts";

/** A usage spec that cannot be used. The message leaves the place to whoever knows which file the text came from. */
export class SpecError extends JouetError {
  /** From 1, within the KDL text. */
  readonly line: number;

  constructor(line: number, message: string) {
    super("usage", oneLine(message));
    this.line = line;
  }
}

export type ArgvErrorKind =
  | "unknown_flag"
  | "missing_flag_value"
  | "unexpected_flag_value"
  | "duplicate_flag"
  | "missing_required_flag"
  | "missing_required_arg"
  | "unexpected_arg"
  | "invalid_choice"
  | "arg_requires_double_dash"
  | "var_too_few"
  | "var_too_many"
  | "conflicting_flags";

/** A command line that its spec does not accept. */
export class ArgvError extends JouetError {
  readonly kind: ArgvErrorKind;

  constructor(kind: ArgvErrorKind, message: string, hint?: string) {
    super("usage", oneLine(message), { hint: hint && oneLine(hint) });
    this.kind = kind;
  }
}

const oneLine = (text: string): string => stripControls(text).replace(/[\n\t\u2028\u2029]/g, " ");

/** Someone's word, as a message shows it. */
export const quoted = (word: string): string => `\`${shorten(word.slice(0, 200), 80)}\``;

export const didYouMean = (word: string, candidates: Iterable<string>): string | undefined => {
  const [best] = nearest(word, candidates, 1);
  return best === undefined ? undefined : `did you mean ${best}?`;
};
