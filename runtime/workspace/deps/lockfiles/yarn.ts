import { JouetError } from "../../../base/errors.ts";
import { installedAs, sourceOf, splitSpec } from "./npm-spec.ts";
import type { LockedPackage, LockfileParser } from "./package.ts";

interface Block {
  /** The first of the specs that resolve to it. */
  spec: string;
  fields: Map<string, string>;
}

/** Classic's own format and Berry's YAML differ, as far as we read them, by a colon. */
const blocksOf = (text: string, path: string): Block[] => {
  const blocks: Block[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const [, key, value] = line.match(/^ {2}(\w+):? "?([^"]*)/) ?? [];
    if (key) blocks.at(-1)?.fields.set(key, value ?? "");
    else if (/^($|[\s#:])/.test(line)) continue;
    // YAML marks a very long key with `?`.
    else if (line.trimEnd().endsWith(":") || line.startsWith("? "))
      blocks.push({ spec: line.match(/^(?:\? )?"?([^",]*)/)?.[1] ?? "", fields: new Map() });
    else throw new JouetError("usage", `${path}:${index + 1}: this is not a line of a yarn lockfile`);
  }
  return blocks;
};

const fromClassic = ({ spec, fields }: Block): LockedPackage => {
  const [alias, range] = splitSpec(spec);
  const name = range.startsWith("npm:") ? splitSpec(range.slice("npm:".length))[0] : alias;
  const version = fields.get("version") ?? "";
  const source = sourceOf(fields.get("resolved") ?? `file:${range.replace(/^file:/, "")}`);
  return installedAs(alias, { name, version, source });
};

const fromBerry = ({ spec, fields }: Block): LockedPackage[] => {
  const [name, reference] = splitSpec(fields.get("resolution") ?? "");
  // What a patch applies to has an entry of its own.
  if (!name || reference.startsWith("patch:")) return [];
  const [location = "", parameters] = reference.replace(/^npm:/, "").split("::");
  const url = new URLSearchParams(parameters).get("__archiveUrl");
  const source = url ? { kind: "registry" as const, url } : sourceOf(location);
  return [installedAs(splitSpec(spec)[0], { name, version: fields.get("version") ?? "", source })];
};

export const parseYarnLock: LockfileParser = ({ text, path }) => {
  const blocks = blocksOf(text, path);
  return /^__metadata:/m.test(text) ? blocks.flatMap(fromBerry) : blocks.map(fromClassic);
};
