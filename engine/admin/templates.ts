import { readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod/mini";
import { assetPath, readAsset } from "../../runtime/base/assets.ts";
import { isTable } from "../../runtime/base/collections.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { parseInterval } from "../../runtime/base/text/duration.ts";
import { validate } from "../../runtime/base/text/json.ts";
import { parseTime } from "../../runtime/base/text/time.ts";
import { alignColumns, decodeText } from "../../runtime/base/text/words.ts";
import { parseHeader } from "../../runtime/routine/header.ts";

const FOLDER = "routines/templates";

const Input = z.strictObject({
  help: z.string(),
  /** Without one it must be given. An empty one leaves out whatever uses the input. */
  default: z.optional(z.string()),
  type: z.optional(z.enum(["time", "folder"])),
  /** It may be given several times. */
  multiple: z.optional(z.boolean()),
});

/** `NAME.toml`, beside the routine. Its texts may hold `{INPUT}` and `{name}`. */
const TemplateManifest = z.strictObject({
  warning: z.optional(z.string()),
  next: z._default(z.array(z.string()), []),
  inputs: z._default(z.record(z.string(), Input), {}),
  automation: z.record(z.string(), z.unknown()),
});

export interface Template extends z.infer<typeof TemplateManifest> {
  name: string;
  about: string;
  /** Whether it writes to GitHub. One that only asks an agent says so in its `warning`. */
  writes: boolean;
  /** The routine and its fixtures, from the folder of routines. */
  files: string[];
}

export const templateText = (file: string): string => decodeText(readAsset(`${FOLDER}/${file}`));

const readTemplate = (name: string): Template => {
  const source = templateText(`${name}.luau`);
  const { about, capabilities } = parseHeader(name, source);
  return {
    ...validate(TemplateManifest, parseToml(templateText(`${name}.toml`)), `${name}.toml`),
    name,
    about,
    writes: capabilities.includes("github.write"),
    files: [`${name}.luau`, ...new Set(source.match(/fixtures\/[\w.-]+\.json/g))],
  };
};

export const allTemplates = (): Template[] =>
  readdirSync(assetPath(FOLDER))
    .flatMap((file) => file.match(/^(.+)\.toml$/)?.[1] ?? [])
    .sort()
    .map(readTemplate);

const spelling = (input: string): string => (input === "repo" ? "OWNER/REPO" : `--set ${input}=...`);

const usageError = ({ name, inputs }: Template, message: string): JouetError => {
  const rows = Object.entries(inputs).map(([input, { help, default: fallback, multiple }]) => [
    `  ${spelling(input)}`,
    `${help}${fallback === undefined ? " (required)" : fallback && ` (${fallback} unless given)`}${multiple ? " (repeatable)" : ""}`,
  ]);
  return new JouetError("usage", message, { hint: [`${name} takes:`, ...alignColumns(rows)].join("\n") });
};

const READERS: Record<NonNullable<z.infer<typeof Input>["type"]>, (text: string, now: number) => string> = {
  time(text, now) {
    const at = /^\d{4}-/.test(text) ? parseTime(text) : now + parseInterval(text.replace(/^in /i, ""), 1);
    if (at <= now) throw new JouetError("usage", `\`${text}\` has passed`);
    return new Date(Math.ceil(at / 1000) * 1000).toISOString().replace(".000", "");
  },
  folder(text) {
    if (statSync(text, { throwIfNoEntry: false })?.isDirectory()) return resolve(text);
    throw new JouetError("usage", `there is no folder ${text}`);
  },
};

/** The values of each input. One that is empty has none. */
export type TemplateInputs = Map<string, string[]>;

/** The values for each of the template's inputs. */
export const readInputs = (template: Template, given: TemplateInputs, now: number): TemplateInputs => {
  const unknown = [...given.keys()].find((input) => !Object.hasOwn(template.inputs, input));
  if (unknown !== undefined) throw usageError(template, `${template.name} takes no ${spelling(unknown)}`);
  return new Map(
    Object.entries(template.inputs).map(([input, { default: fallback, type, multiple }]) => {
      const texts = [...new Set(given.get(input)?.map((text) => text.trim()))].filter(Boolean);
      if (texts.length > 1 && !multiple)
        throw usageError(template, `${template.name} takes only one ${spelling(input)}`);
      if (texts.length === 0 && fallback === undefined)
        throw usageError(template, `${template.name} needs ${spelling(input)}`);
      if (texts.length === 0 && fallback) texts.push(fallback);
      try {
        return [input, type ? texts.map((text) => READERS[type](text, now)) : texts];
      } catch (error) {
        throw usageError(template, `${input}: ${(error as Error).message}`);
      }
    }),
  );
};

const PLACEHOLDER = /\{(\w+)\}/g;

const inputsIn = (text: string, inputs: TemplateInputs): [string, string[]][] =>
  [...inputs].filter(([input]) => text.includes(`{${input}}`));

/** An item of a list is repeated for each value of an input that has several. */
const fillInItem = (item: unknown, inputs: TemplateInputs): unknown[] => {
  const several = typeof item === "string" && inputsIn(item, inputs).find(([, values]) => values.length > 1);
  if (!several) return [fillIn(item, inputs) ?? []].flat();
  const [input, values] = several;
  return values.flatMap((value) => fillInItem(item, new Map(inputs).set(input, [value])));
};

/** Inputs go into values that are parsed already, so none can become TOML. What uses an empty one is left out. */
export const fillIn = (value: unknown, inputs: TemplateInputs): unknown => {
  if (Array.isArray(value)) return value.flatMap((item) => fillInItem(item, inputs));
  if (isTable(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillIn(item, inputs)]));
  if (typeof value !== "string") return value;
  if (inputsIn(value, inputs).some(([, values]) => values.length === 0)) return undefined;
  return value.replace(PLACEHOLDER, (whole, input: string) => inputs.get(input)?.join(" and ") ?? whole);
};
