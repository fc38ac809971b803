import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Directories } from "../../base/directories.ts";
import { JouetError, messageOf, toJouetError } from "../../base/errors.ts";
import { isWritableByOthers } from "../../base/fs/permissions.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { once } from "../../base/once.ts";
import { entriesOf, PINS_FILE } from "../file-names.ts";
import { PLUGIN_NAME } from "../routine.ts";
import { readWithTrust } from "../trust.ts";
import { readCopy } from "./copies.ts";
import { readFolder } from "./folder.ts";
import { type Pin, parsePins } from "./pins.ts";
import type { CheckedPlugin, WithheldPlugin } from "./source.ts";
import { checkManifest, withheld } from "./verify.ts";

export interface InstalledPlugin {
  name: string;
  by: "system" | "user" | "repo";
  /** The file that pins it, or the system's folder that holds it. */
  path: string;
  pin: Pin | undefined;
  check(): Promise<CheckedPlugin>;
}

export interface InstalledPlugins {
  /** In order of precedence. */
  plugins: InstalledPlugin[];
  /** Why a file's pins do not count. */
  problems: JouetError[];
}

const withheldIfWritable = (name: string, paths: string[]): WithheldPlugin | undefined => {
  const path = paths.find(isWritableByOthers);
  return path ? withheld(name, "writable", `its group or others can write ${path}`, `chmod go-w ${path}`) : undefined;
};

const checkEnforced = async (name: string, path: string, system: string): Promise<CheckedPlugin> => {
  try {
    const files = await readFolder(path);
    const within = [...files.keys()].flatMap((file) =>
      file.split("/").map((_, at, parts) => join(path, ...parts.slice(0, at + 1))),
    );
    const paths = [system, dirname(path), path, ...new Set(within)];
    return withheldIfWritable(name, paths) ?? checkManifest(name, files, path, "enforced");
  } catch (error) {
    return withheld(name, "invalid", messageOf(error));
  }
};

const enforcedPlugins = (system: string): InstalledPlugin[] =>
  entriesOf(join(system, "plugins"))
    .filter((name) => PLUGIN_NAME.test(name))
    .sort()
    .map((name) => {
      const path = join(system, "plugins", name);
      return { name, by: "system", path, pin: undefined, check: once(() => checkEnforced(name, path, system)) };
    });

/** A repository's pins, from the bytes that were hashed, so that they cannot change after the check of trust. */
const readTrusted = (path: string, stateDirectory: string | undefined): Buffer | undefined => {
  const { state, files } = readWithTrust(dirname(path), stateDirectory);
  if (state === "trusted") return files.get(PINS_FILE);
  const why = state === "changed" ? "has changed since you trusted it" : "is not trusted";
  throw new JouetError("precondition", `the plugins in ${path} do not run: ${dirname(path)} ${why}`, {
    hint: "read it, then run `jouet trust`",
  });
};

const pinnedPlugins = (by: InstalledPlugin["by"], path: string, state: string | undefined): InstalledPlugin[] =>
  [...parsePins(by === "repo" ? readTrusted(path, state) : readRegularFile(path), path)].map(([name, pin]) => {
    const writable = by === "system" ? withheldIfWritable(name, [path, dirname(path)]) : undefined;
    return { name, by, path, pin, check: once(async () => writable ?? readCopy(state, name, pin)) };
  });

const unlessShadowed = (plugin: InstalledPlugin, _at: number, all: InstalledPlugin[]): InstalledPlugin => {
  const holder = all.find(({ name }) => name === plugin.name) ?? plugin;
  if (holder === plugin) return plugin;
  return { ...plugin, check: async () => withheld(plugin.name, "invalid", `${holder.path} has that name already`) };
};

/** The plugins of the machine, of the user, and of the work tree at `root`. None is read until it is checked. */
export const findInstalled = ({ system, config, state }: Directories, root: string | undefined): InstalledPlugins => {
  const plugins = enforcedPlugins(system);
  const problems: JouetError[] = [];
  const folders = { system, user: config, repo: root && join(root, ".jouet") };
  for (const by of ["system", "user", "repo"] as const) {
    const path = folders[by] && join(folders[by], PINS_FILE);
    try {
      if (path && existsSync(path)) plugins.push(...pinnedPlugins(by, path, state));
    } catch (error) {
      problems.push(toJouetError(error));
    }
  }
  return { plugins: plugins.map(unlessShadowed), problems };
};
