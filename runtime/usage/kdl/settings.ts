import { didYouMean, quoted, SpecError } from "../errors.ts";
import type { Setting } from "./document.ts";

/** For each name that may appear in one place, what it does there. */
export type SettingHandlers<T> = Record<string, (target: T, setting: Setting) => void>;

const expected = ({ name, line }: Setting, what: string): SpecError =>
  new SpecError(line, `${quoted(name)} takes ${what}`);

/** The setting's values, whatever else it carries. */
export const ownTexts = (setting: Setting): string[] => {
  if (setting.values.includes(null)) throw expected(setting, "text, not #null");
  return setting.values.map(String);
};

export const ownText = (setting: Setting): string => {
  const [first, ...rest] = ownTexts(setting);
  if (first === undefined || rest.length > 0) throw expected(setting, "one value");
  return first;
};

const leaf = (setting: Setting): Setting => {
  applySettings(undefined, setting.settings, {}, `in ${quoted(setting.name)}`);
  return setting;
};

export const text = (setting: Setting): string => ownText(leaf(setting));

export const texts = (setting: Setting): string[] => {
  if (setting.values.length === 0) throw expected(setting, "at least one value");
  return ownTexts(leaf(setting));
};

/** Exactly two values, which `what` names. */
export const pair = (setting: Setting, what: string): [string, string] => {
  const [first, second, ...rest] = texts(setting);
  if (first === undefined || second === undefined || rest.length > 0) throw expected(setting, what);
  return [first, second];
};

export const boolean = (setting: Setting): boolean => {
  const [value, ...rest] = leaf(setting).values;
  if (typeof value !== "boolean" || rest.length > 0) throw expected(setting, "#true or #false");
  return value;
};

export const count = (setting: Setting): number => {
  if (!/^\d{1,9}$/.test(text(setting))) throw expected(setting, "a whole number");
  return Number(text(setting));
};

export const oneOf =
  <const T extends string>(...allowed: T[]) =>
  (setting: Setting): T => {
    const found = allowed.find((value) => value === text(setting));
    if (found === undefined) throw expected(setting, `one of ${allowed.join(", ")}`);
    return found;
  };

/** A table entry that stores what `read` gives under `key`. */
export const set =
  <K extends string, V>(key: K, read: (setting: Setting) => V) =>
  (target: { [key in K]?: V | undefined }, setting: Setting): void => {
    target[key] = read(setting);
  };

/** A table entry that adds what `read` gives to the list under `key`. */
export const add =
  <K extends string, V>(key: K, read: (setting: Setting) => V[]) =>
  (target: { [key in K]?: V[] | undefined }, setting: Setting): void => {
    const list = target[key] ?? [];
    list.push(...read(setting));
    target[key] = list;
  };

const tableOf = (names: string, action: SettingHandlers<unknown>[string]): SettingHandlers<unknown> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, action]));

/** Names that only describe, and so can change nothing about a command line. */
export const ignored = (names: string): SettingHandlers<unknown> => tableOf(names, () => {});

/** Names from the usage spec that would change parsing in ways not implemented here. */
export const unsupported = (names: string, why = "is not supported"): SettingHandlers<unknown> =>
  tableOf(names, (_, { name, line }) => {
    throw new SpecError(line, `${quoted(name)} ${why}`);
  });

export const applySettings = <T>(target: T, settings: Setting[], table: SettingHandlers<T>, where: string): T => {
  for (const setting of settings) {
    if (!Object.hasOwn(table, setting.name)) {
      const hint = didYouMean(setting.name, Object.keys(table));
      throw new SpecError(setting.line, `unknown ${quoted(setting.name)} ${where}${hint ? `; ${hint}` : ""}`);
    }
    table[setting.name]?.(target, setting);
  }
  return target;
};
