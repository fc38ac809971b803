import { quoted, SpecError } from "../errors.ts";
import type { UsageArg, UsageFlag } from "../spec.ts";

const ELLIPSIS = /(\.\.\.|…)$/;
const PLACEHOLDER = /^(?:<([^<>]+)>|\[([^[\]]+)\]|([^-<>[\]][^<>[\]]*))$/;

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** `<file>`, `[files]...`, `<-- command>` or `<start> <end>`. */
export const argFromSignature = (signature: string, line: number): UsageArg => {
  const [, bracket, rest] = /^([<[])-- (.*)$/.exec(signature.trim()) ?? [];
  const words = wordsOf(bracket ? `${bracket}${rest?.trimStart()}` : signature);
  const dotted = words.length > 1 && /^(\.\.\.|…)$/.test(words.at(-1) ?? "") && words.pop() !== undefined;
  const labels = words.map((word) => PLACEHOLDER.exec(word.replace(ELLIPSIS, ""))?.slice(1).join("") ?? "");
  const names = labels.map((label) => label.replace(ELLIPSIS, ""));
  const [name] = names;
  if (!name || names.some((label) => !label || label.startsWith("-"))) {
    throw new SpecError(line, `${quoted(signature)} is not an argument; write it like <file>, [file] or <file>...`);
  }
  const arg: UsageArg = { name, required: !words[0]?.startsWith("[") };
  if (bracket) arg.doubleDash = "required";
  if (dotted || [...words, ...labels].some((word) => ELLIPSIS.test(word))) arg.variadic = true;
  return names.length > 1 ? { ...arg, variadic: true, labels: names, min: names.length, max: names.length } : arg;
};

export const checkSpelling = (spelling: string, line: number): string => {
  if (/^(--[^-\s=,<[][^\s=,<[]*|-[^-\s=])$/u.test(spelling)) return spelling;
  throw new SpecError(line, `${quoted(spelling)} is not a flag; write it like "--force" or "-j --jobs <n>"`);
};

export const addSpelling = (flag: UsageFlag, spelling: string, line: number): void => {
  if (checkSpelling(spelling, line).startsWith("--")) flag.long.push(spelling.slice(2));
  else flag.short.push(spelling.slice(1));
};

/** `-f --force`, `--include... <pattern>`, or with a name of its own, `colour: -c <when>`. */
export const flagFromSignature = (signature: string, line: number): UsageFlag => {
  const words = wordsOf(signature);
  const name = /^\w[\w-]*:$/.test(words[0] ?? "") ? words.shift()?.slice(0, -1) : undefined;
  const valueAt = words.findIndex((word) => /^[<[]/.test(word));
  const flag: UsageFlag = { name: "", long: [], short: [] };
  if (valueAt > 0) flag.value = argFromSignature(words.splice(valueAt).join(" "), line);
  for (const word of words.length > 0 ? words : [""]) {
    if (ELLIPSIS.test(word)) flag.repeatable = true;
    const spelling = word.replace(ELLIPSIS, "");
    if (spelling || flag.long.length + flag.short.length === 0) addSpelling(flag, spelling, line);
  }
  flag.name = name ?? flag.long[0] ?? flag.short[0] ?? "";
  return flag;
};
