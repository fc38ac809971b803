import type { JouetError } from "../../base/errors.ts";
import type { RoutineSource } from "../catalog.ts";
import { EXTENSION, routineNamesAmong, routineTextsAmong } from "../file-names.ts";
import type { RoutineFile } from "../routine.ts";
import type { PluginFiles } from "./contents.ts";

export interface WithheldPlugin {
  state: "mismatch" | "missing" | "needs" | "invalid" | "writable";
  problem: JouetError;
  /** Kept only so that its routines can be listed by name. */
  files?: PluginFiles;
}

/** A plugin, once it has been compared with its pin. */
export type CheckedPlugin = { state: "verified" | "enforced"; files: PluginFiles; place: string } | WithheldPlugin;

export const routinesOf = (plugin: string, { files }: CheckedPlugin): string[] =>
  routineNamesAmong(files?.keys() ?? []).map((name) => `${plugin}/${name}`);

const openIn = (checked: CheckedPlugin, plugin: string, own: string): RoutineFile | undefined => {
  const name = `${plugin}/${own}`;
  if ("problem" in checked) {
    const refuse = (): never => {
      throw checked.problem;
    };
    const scope = `plugin:${plugin}:${checked.state}`;
    return { name, path: `plugin ${plugin}`, scope, untrusted: checked.problem, read: refuse, readBeside: refuse };
  }
  const text = routineTextsAmong(checked.files);
  const source = text(own + EXTENSION);
  if (source === undefined) return undefined;
  const path = `${checked.place}/routines/${own}${EXTENSION}`;
  const scope = `${checked.state === "enforced" ? "enforced" : "plugin"}:${plugin}`;
  return { name, path, scope, read: () => source, readBeside: text };
};

/** Routines named `PLUGIN/NAME`, served from the very bytes that were hashed. Any other name costs nothing. */
export const pluginSource = (
  find: (plugin: string) => Promise<CheckedPlugin | undefined> | CheckedPlugin | undefined,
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
