import * as z from "zod/mini";
import { validate } from "../../base/text/json.ts";
import { parseToml } from "../../base/text/toml.ts";
import { decodeText } from "../../base/text/words.ts";
import { VERSION } from "../../base/version.ts";
import { PLUGIN_NAME, PLUGIN_NAME_RULE } from "../routine.ts";
import { MANIFEST, type PluginFiles } from "./contents.ts";

const Manifest = z.strictObject({
  name: z.string().check(z.regex(PLUGIN_NAME, PLUGIN_NAME_RULE)),
  description: z.optional(z.string()),
  jouet: z.optional(z.string().check(z.regex(/^\d+(\.\d+){0,2}$/, 'expected a version such as "1.2"'))),
});

export type Manifest = z.output<typeof Manifest>;

export const manifestOf = (files: PluginFiles): Manifest =>
  validate(Manifest, parseToml(decodeText(files.get(MANIFEST) ?? Buffer.alloc(0)), MANIFEST), MANIFEST);

export const needsNewerJouet = ({ jouet = "0" }: Manifest): boolean => {
  const own = VERSION.split(".").map((part) => Number.parseInt(part, 10));
  const differences = jouet.split(".").map((part, at) => Number(part) - (own[at] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) > 0;
};
