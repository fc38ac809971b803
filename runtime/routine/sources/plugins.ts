import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Directories } from "../../base/directories.ts";
import { once } from "../../base/once.ts";
import type { RoutineSource } from "../catalog.ts";
import { PINS_FILE } from "../file-names.ts";
import type { InstalledPlugins } from "../plugins/installed.ts";
import { pluginSource, routinesOf } from "../plugins/source.ts";

/** The routines of this machine's plugins. Where there are none, no parser is loaded. */
export const installedSource = (directories: Directories, root: string | undefined): RoutineSource => {
  const installed = once(async (): Promise<InstalledPlugins> => {
    const { system, config } = directories;
    const pinFiles = [system, config, root && join(root, ".jouet")].flatMap((at) => (at ? join(at, PINS_FILE) : []));
    if (![join(system, "plugins"), ...pinFiles].some(existsSync)) return { plugins: [], problems: [] };
    return (await import("../plugins/installed.ts")).findInstalled(directories, root);
  });
  return pluginSource(
    async (wanted) => {
      const { plugins, problems } = await installed();
      const plugin = plugins.find(({ name }) => name === wanted);
      // The plugin may be pinned in the file that could not be used, so that problem is the one to show.
      if (!plugin && problems[0]) throw problems[0];
      return plugin?.check();
    },
    async () => {
      const { plugins } = await installed();
      return (await Promise.all(plugins.map(async ({ name, check }) => routinesOf(name, await check())))).flat();
    },
  );
};
