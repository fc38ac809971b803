import { EXIT, exitName, JouetError, messageOf } from "../errors.ts";
import { asList, asWord, wrongType } from "../primitives/from-luau.ts";
import { parseDuration } from "../text/duration.ts";
import { fitsGlob } from "../text/glob.ts";
import { parseTime } from "../text/time.ts";
import type { Frame } from "./frame.ts";

interface Documented {
  name: string;
  about: string;
  /** In Luau. */
  type: string;
}

export interface JoueValue extends Documented {
  value(frame: Frame): unknown;
}

export interface JoueFunction extends Documented {
  /** Gives all of its return values. */
  call(frame: Frame, values: unknown[]): unknown[] | Promise<unknown[]>;
}

export const JOUE_TYPES = `type Format = "json" | "yaml" | "toml" | "base64" | "url"
type Event = { kind: string, name: string, action: string?, repo: string?, pr: number?, payload: any }`;

/** The VM makes these by itself. */
export const JOUE_HELPERS: Documented[] = [
  { name: "joue.null", about: "JSON's null, for a request body or a result", type: "any" },
  {
    name: "joue.array",
    about: "Marks a table as a list, so that it is `[]` when empty",
    type: "<T>(list: { T }) -> { T }",
  },
  {
    name: "joue.object",
    about: "Fixes the order of a table's keys in JSON",
    type: "<T>(object: T, keys: { string }) -> T",
  },
];

export const JOUE_VALUES: JoueValue[] = [
  { name: "joue.json", about: "Whether `--json` was given", type: "boolean", value: (frame) => frame.invocation.json },
  { name: "joue.acting", about: "Whether writes are made", type: "boolean", value: (frame) => frame.acting },
  { name: "joue.dry_run", about: "Whether `--dry-run` was given", type: "boolean", value: (frame) => frame.dryRun },
  {
    name: "joue.event",
    about: "The event that started the run; nil when started by hand",
    type: "Event?",
    value: (frame) => frame.context.event,
  },
  {
    name: "joue.exit",
    about: "The exit codes by name",
    type: `{ ${Object.keys(EXIT)
      .map((name) => `${name}: number`)
      .join(", ")} }`,
    value: () => EXIT,
  },
];

/** Luau's way to report bad input without raising: nil, then the reason. */
const orReason = (read: () => unknown): unknown[] => {
  try {
    return [read()];
  } catch (error) {
    return [undefined, messageOf(error)];
  }
};

export const JOUE_FUNCTIONS: JoueFunction[] = [
  {
    name: "joue.fail",
    about: "Stops the routine with an error",
    type: "(code: number, message: string, hint: string?) -> never",
    call(_, [code, message, hint]) {
      if (typeof code !== "number") throw wrongType("code", "a number, such as joue.exit.failed", code);
      throw new JouetError(exitName(code), asWord("message", message), {
        hint: hint ? asWord("hint", hint) : undefined,
      });
    },
  },
  {
    name: "joue.duration",
    about: "The seconds in a duration such as `90s` or `1h30m`, or nil and the reason",
    type: "(text: string) -> (number?, string?)",
    call: (_, [text]) => orReason(() => parseDuration(asWord("text", text))),
  },
  {
    name: "joue.now",
    about: "The time in Unix seconds",
    type: "() -> number",
    call: (frame) => [Math.floor(frame.context.clock.now() / 1000)],
  },
  {
    name: "joue.time",
    about: "An ISO 8601 time or date in Unix seconds, or nil and the reason",
    type: "(text: string) -> (number?, string?)",
    call: (_, [text]) => orReason(() => parseTime(asWord("text", text)) / 1000),
  },
  {
    name: "joue.glob",
    about: "Whether a path fits a pattern such as `docs/**` or `**/*.{ts,tsx}`",
    type: "(pattern: string, path: string) -> boolean",
    call: (_, [pattern, path]) => [fitsGlob(asWord("pattern", pattern), asWord("path", path))],
  },
  {
    name: "joue.decode",
    about: "Reads text in a format; it raises on text that is not in it",
    type: "(format: Format, text: string) -> any",
    call: async (_, [format, text]) => [await (await import("./codecs.ts")).decode(format, text)],
  },
  {
    name: "joue.encode",
    about: "Writes a value in a format",
    type: "(format: Format, value: any) -> string",
    call: async (_, [format, value]) => [await (await import("./codecs.ts")).encode(format, value)],
  },
  {
    name: "joue.call",
    about: "Runs another routine with these words, and gives its result and exit code",
    type: "(name: string, words: { Word }?) -> (any, number)",
    async call(frame, [name, words]) {
      const { value, exitCode } = await frame.call(
        asWord("name", name),
        asList(words).map((word) => asWord("words", word)),
      );
      return [value, exitCode];
    },
  },
];
