import { exitName, JouetError, messageOf } from "../base/errors.ts";
import { parseDuration } from "../base/text/duration.ts";
import { fitsGlob } from "../base/text/glob.ts";
import { parseTime } from "../base/text/time.ts";
import { worstExitCode } from "../github/event/worst.ts";
import { asList, asWord, wrongType } from "../primitives/from-luau.ts";
import type { LuauMember } from "./joue-module.ts";

interface PureFunction extends LuauMember {
  /** Gives all of its return values. */
  call(values: unknown[]): unknown[] | Promise<unknown[]>;
}

/** Luau's way to report bad input without raising: nil, then the reason. */
const orReason = (read: () => unknown): unknown[] => {
  try {
    return [read()];
  } catch (error) {
    return [undefined, messageOf(error)];
  }
};

/** The functions of `joue` that need nothing but their arguments. */
export const PURE_FUNCTIONS: PureFunction[] = [
  {
    name: "joue.fail",
    about: "Stops the routine with an error",
    type: "(code: number, message: string, hint: string?) -> never",
    call([code, message, hint]) {
      if (typeof code !== "number") throw wrongType("code", "a number, such as joue.exit.failed", code);
      throw new JouetError(exitName(code), asWord("message", message), {
        hint: hint ? asWord("hint", hint) : undefined,
      });
    },
  },
  {
    name: "joue.worst",
    about: "The exit code of several runs together: the first failure, else `act`, else `waiting`, else 0",
    type: "(codes: { number }) -> number",
    call([codes]) {
      const list = asList(codes);
      if (list.every((code) => typeof code === "number")) return [worstExitCode(list)];
      throw wrongType("codes", "a list of numbers", codes);
    },
  },
  {
    name: "joue.duration",
    about: "The seconds in a duration such as `90s` or `1h30m`, or nil and the reason",
    type: "(text: string) -> (number?, string?)",
    call: ([text]) => orReason(() => parseDuration(asWord("text", text))),
  },
  {
    name: "joue.time",
    about: "An ISO 8601 time or date in Unix seconds, or nil and the reason",
    type: "(text: string) -> (number?, string?)",
    call: ([text]) => orReason(() => parseTime(asWord("text", text)) / 1000),
  },
  {
    name: "joue.glob",
    about: "Whether a path fits a pattern such as `docs/**` or `**/*.{ts,tsx}`",
    type: "(pattern: string, path: string) -> boolean",
    call: ([pattern, path]) => [fitsGlob(asWord("pattern", pattern), asWord("path", path))],
  },
  {
    name: "joue.decode",
    about: "Reads text in a format; it raises on text that is not in it",
    type: "(format: Format, text: string) -> any",
    call: async ([format, text]) => [await (await import("./codecs.ts")).decode(format, text)],
  },
  {
    name: "joue.encode",
    about: "Writes a value in a format",
    type: "(format: Format, value: any) -> string",
    call: async ([format, value]) => [await (await import("./codecs.ts")).encode(format, value)],
  },
];
