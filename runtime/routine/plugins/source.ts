import { posix } from "node:path";
import type { JouetError } from "../../base/errors.ts";
import { decodeText } from "../../base/text/words.ts";
import type { RoutineSource } from "../catalog.ts";
import { EXTENSION, routineNamesAmong } from "../file-names.ts";
import type { RoutineFile } from "../routine.ts";
import type { Files } from "./contents.ts";

export interface Withheld {
  state: "mismatch" | "missing" | "needs" | "invalid" | "writable";
  problem: JouetError;
  /** Only for the names of its routines. */
  files?: Files;
}

/** A plugin, once it has been compared with its pin. */
export type Checked = { state: "verified" | "enforced"; files: Files; place: string } | Withheld;

export const routinesOf = (plugin: string, { files }: Checked): string[] =>
  routineNamesAmong(files?.keys() ?? []).map((name) => `${plugin}/${name}`);

const openIn = (checked: Checked, plugin: string, own: string): RoutineFile | undefined => {
  const name = `${plugin}/${own}`;
  if ("problem" in checked) {
    const refuse = (): never => {
      throw checked.problem;
    };
    const scope = `plugin:${plugin}:${checked.state}`;
    return { name, path: `plugin ${plugin}`, scope, untrusted: checked.problem, read: refuse, readBeside: refuse };
  }
  const text = (path: string): string | undefined => {
    const bytes = checked.files.get(posix.join("routines", path));
    return bytes && decodeText(bytes);
  };
  const source = text(own + EXTENSION);
  if (source === undefined) return undefined;
  const path = `${checked.place}/routines/${own}${EXTENSION}`;
  const scope = `${checked.state === "enforced" ? "enforced" : "plugin"}:${plugin}`;
  return { name, path, scope, read: () => source, readBeside: text };
};

/** Routines named `PLUGIN/NAME`, served from the very bytes that were hashed. Any other name costs nothing. */
export const pluginSource = (
  find: (plugin: string) => Promise<Checked | undefined> | Checked | undefined,
  names: RoutineSource["names"] = () => [],
): RoutineSource => ({
  names,
  async open(name) {
    const [, plugin, own] = name.match(/^([^/]+)\/([^/]+)$/) ?? [];
    if (!plugin || !own) return undefined;
    const checked = await find(plugin);
    return checked && openIn(checked, plugin, own);
  },
});
