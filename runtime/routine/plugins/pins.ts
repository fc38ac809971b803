import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { JouetError } from "../../base/errors.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { validate } from "../../base/text/json.ts";
import { parseToml } from "../../base/text/toml.ts";
import { sectionText, withoutSection, withSection } from "../../base/text/toml-edit.ts";
import { decodeText } from "../../base/text/words.ts";
import { rewriteFile } from "../../workspace/edit/rewrite.ts";
import { PLUGIN_NAME, PLUGIN_NAME_RULE } from "../routine.ts";

/** Over HTTP even a user's name or a query may be a token. Over SSH, only a password is a secret. */
const CREDENTIALS = /^https?:\/\/.*[@?]|^[^/]*:\/\/[^/]*:.*@|^[^/]*:[^/]*@/is;

export const GitUrl = z
  .string()
  .check(z.refine((url) => url.length <= 2000, { error: "the address is longer than 2,000 characters", abort: true }))
  .check(z.refine((url) => !CREDENTIALS.test(url), "the address holds credentials; give them to a credential helper"));

export const Dir = z
  .string()
  .check(z.refine((dir) => !/^\/|[\\:]|(^|\/)\.\.(\/|$)/.test(dir), "expected a relative path with `/` and no `..`"));

const COMMON = {
  dir: z.optional(Dir),
  digest: z.string().check(z.regex(/^[\da-f]{64}$/, "expected 64 lowercase hex digits")),
};
const GitPin = z.strictObject({
  git: GitUrl,
  rev: z.string().check(z.regex(/^([\da-f]{40}|[\da-f]{64})$/i, "expected a whole commit ID, not a branch or tag")),
  ...COMMON,
});
const PathPin = z.strictObject({
  path: z.string().check(z.refine(isAbsolute, "expected an absolute path")),
  ...COMMON,
});
const PinsFile = z.strictObject({ plugin: z.optional(z.record(z.string(), z.record(z.string(), z.unknown()))) });

export type GitPin = z.output<typeof GitPin>;
export type Pin = GitPin | z.output<typeof PathPin>;

export const sourceOf = (pin: Pin): string => ("git" in pin ? pin.git : pin.path);
export const commitOf = (pin: Pin): string | undefined => ("git" in pin ? pin.rev : undefined);

const tablesIn = (bytes: Buffer, place: string): Map<string, Record<string, unknown>> =>
  new Map(Object.entries(validate(PinsFile, parseToml(decodeText(bytes), place), place).plugin ?? {}));

export const parsePins = (bytes: Buffer | undefined, place: string): Map<string, Pin> =>
  new Map(
    [...(bytes ? tablesIn(bytes, place) : [])].map(([name, table]) => {
      if (!PLUGIN_NAME.test(name)) throw new JouetError("usage", `${place}: ${PLUGIN_NAME_RULE}`);
      return [name, validate("path" in table ? PathPin : GitPin, table, `${place}: plugin ${name}`)];
    }),
  );

/** Sets or removes one pin, and says whether there was one. Every other line of the file stays as it is. */
export const writePin = (path: string, name: string, pin: Pin | undefined): boolean => {
  const read = readRegularFile(path);
  const old = read ?? Buffer.alloc(0);
  const others = tablesIn(old, path);
  const wasPinned = others.delete(name);
  if (!wasPinned && !pin) return false;
  const without = withoutSection(old, "plugin", name);
  if (!isDeepStrictEqual(tablesIn(without, path), others)) {
    throw new JouetError("precondition", `cannot change ${name} and leave the rest as it is`, {
      hint: `edit ${path} by hand`,
    });
  }
  const edited = pin ? withSection(without, sectionText("plugin", name, pin)) : without;
  // `plugin = { ... }` takes no table after it, which only parsing the result shows.
  tablesIn(edited, path);
  rewriteFile(path, { before: read?.toString("latin1"), after: edited.toString("latin1") });
  return wasPinned;
};
