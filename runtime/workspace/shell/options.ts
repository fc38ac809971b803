import { setOf } from "./parse.ts";

export interface Option {
  name: string;
  value: string | undefined;
}

export interface Arguments {
  options: Option[];
  positionals: string[];
  /** What follows `--`. */
  rest: string[];
}

/** `valued` names the options that take the next word. The value of any other counts as a positional. */
export const readArguments = (words: string[], valued = ""): Arguments => {
  const takesValue = setOf(valued);
  const read: Arguments = { options: [], positionals: [], rest: [] };
  const left = words.values();
  for (const word of left) {
    const [name = "", ...joined] = word.split("=");
    if (word === "--") read.rest = [...left];
    else if (!/^-./.test(word)) read.positionals.push(word);
    else if (takesValue.has(word)) read.options.push({ name, value: left.next().value });
    else if (joined.length > 0) read.options.push({ name, value: joined.join("=") });
    else if (takesValue.has(word.slice(0, 2))) read.options.push({ name: word.slice(0, 2), value: word.slice(2) });
    else read.options.push({ name, value: undefined });
  }
  return read;
};

export const optionsAmong = ({ options }: Arguments, names: string): Option[] => {
  const wanted = setOf(names);
  return options.filter(({ name }) => wanted.has(name));
};

export const hasOption = (read: Arguments, names: string): boolean => optionsAmong(read, names).length > 0;

export const optionText = ({ name, value }: Option): string => (value === undefined ? name : `${name}=${value}`);
