import { usageOf } from "../primitives/command-line.ts";
import { offered } from "../primitives/from-luau.ts";
import { PRIMITIVES } from "../primitives/index.ts";
import type { UsageFlag } from "../usage/spec.ts";
import { HeaderError, type HeaderLine } from "./header.ts";

const quote = (text: string): string => JSON.stringify(text);

/** The default is only mentioned. The command applies it, so the routine passes on no more than it was given. */
const usageText = ({ name, value, repeatable, help = "", default: fallback }: UsageFlag): string => {
  const flag = quote(value ? `--${name} <${value.name}>` : `--${name}`);
  const choices = value?.choices ? ` { choices ${value.choices.map(quote).join(" ")} }` : "";
  return `flag ${flag} var=#${repeatable} help=${quote(fallback ? `${help}; ${fallback} unless given` : help)}${choices}`;
};

/** Turns `--- flags: COMMAND [only|except FLAG...]` into a `usage` line for each flag. Other lines stay as they are. */
export const expandFlags = ({ line, key, value }: HeaderLine): HeaderLine[] => {
  if (key !== "flags") return [{ line, key, value }];
  const [name, filter = "except", ...named] = value.trim().split(/[\s,]+/);
  const command = PRIMITIVES.find((primitive) => primitive.name === name && primitive.kind === "command");
  if (!command || !["only", "except"].includes(filter))
    throw new HeaderError(line, "flags: write a command such as jouet.pr_land, then `only` or `except` and its flags");
  const { flags } = usageOf({ flags: Object.fromEntries(offered(command.flags)) });
  const unknown = named.find((word) => !flags.some((flag) => `--${flag.name}` === word));
  if (unknown !== undefined) throw new HeaderError(line, `flags: ${name} has no flag \`${unknown.slice(0, 40)}\``);
  return flags
    .filter((flag) => named.includes(`--${flag.name}`) === (filter === "only"))
    .map((flag) => ({ line, key: "usage", value: usageText(flag) }));
};
