import { dirname, join } from "node:path";
import { isObject } from "../../runtime/base/collections.ts";
import { toBytes } from "../../runtime/workspace/edit/bytes.ts";
import { blankReceipt, type Change, isBlank, NO_SETTINGS, orBlank, read, targetOf } from "./change.ts";
import { JsonText } from "./json-text.ts";
import { type SettingsPaths, userServersFile } from "./places.ts";
import { readReceipt } from "./receipt.ts";
import { type EmptyContainers, validate } from "./settings.ts";

const SERVER = { type: "stdio", command: "jouet", args: ["mcp"] };
const ENTRY = ["mcpServers", "jouet"];

/** Where Claude Code looks for a server: a file, and the keys that lead to its entry. */
interface ServerPlace {
  path: string;
  keys: string[];
  isPrivate: boolean;
}

export const serverPlace = (scope: keyof SettingsPaths, settingsFile: string): ServerPlace => {
  const root = dirname(dirname(settingsFile));
  if (scope === "shared") return { path: join(root, ".mcp.json"), keys: ENTRY, isPrivate: false };
  const keys = scope === "local" ? ["projects", toBytes(root), ...ENTRY] : ENTRY;
  return { path: userServersFile(), keys, isPrivate: true };
};

/** The file's value, and then each key's, as far as they go. */
const along = (value: unknown, [key, ...rest]: string[]): unknown[] => [
  value,
  ...(key !== undefined && isObject(value) && Object.hasOwn(value, key) ? along(value[key], rest) : []),
];

const isOurs = (entry: unknown): boolean =>
  isObject(entry) && entry.command === SERVER.command && String(entry.args) === String(SERVER.args);

/** An entry that is there already stays as it is: the user may have given it a path or variables. */
const add = (json: JsonText, keys: string[], empties: EmptyContainers): void => {
  const depth = along(json.value, keys).length - 1;
  if (depth === keys.length) return;
  const parent = keys.slice(0, depth);
  const space = json.spaceInside(parent);
  if (space !== undefined) empties[parent.join("/")] = space;
  json.append(
    parent,
    keys.slice(depth + 1).reduceRight<unknown>((value, key) => ({ [key]: value }), SERVER),
    keys[depth],
  );
};

/** Also removes what that leaves empty, unless it was empty before. */
const remove = (json: JsonText, keys: string[], empties: EmptyContainers): void => {
  json.remove(keys);
  const parent = keys.slice(0, -1);
  if (json.spaceInside(parent) === undefined) return;
  const space = empties[parent.join("/")];
  if (space !== undefined) json.setSpaceInside(parent, space);
  else if (parent.length > 0) remove(json, parent, empties);
};

export const planServer = ({ path, keys, isPrivate }: ServerPlace, uninstall: boolean): Change => {
  const before = read(path);
  const bytes = before === undefined || isBlank(before) ? NO_SETTINGS : before;
  validate(bytes, path, (value) =>
    along(value, keys).every(isObject) ? undefined : `it must hold JSON objects down to \`${ENTRY.join(".")}\``,
  );
  const json = new JsonText(bytes);
  // One file has the entries of several projects, and the receipt is for all of them.
  const holdsAny = (): boolean => /"command":\s*"jouet"/.test(json.bytes);
  const earlier = holdsAny() ? readReceipt(targetOf(path)) : undefined;
  const empties = { ...earlier?.empties };
  if (!uninstall) {
    add(json, keys, empties);
    return {
      path,
      before,
      after: json.bytes,
      receipt: { ...earlier, ...blankReceipt(path, before), empties },
      isPrivate,
    };
  }
  if (!isOurs(along(json.value, keys)[keys.length])) return { path, before, after: before, receipt: undefined };
  remove(json, keys, empties);
  return { path, before, after: orBlank(json.bytes, earlier), receipt: holdsAny() ? earlier : undefined, isPrivate };
};
