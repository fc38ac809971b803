import type { GitHub } from "../../github/api/client.ts";
import { readRepoFile } from "../../github/api/files.ts";
import type { RoutineSource } from "../catalog.ts";
import { PINS_FILE } from "../file-names.ts";
import type { GitFetchHost } from "../plugins/git.ts";
import { type CheckedPlugin, pluginSource } from "../plugins/source.ts";

type ReadPins = () => Promise<string | undefined> | string | undefined;

/** A repository's pins at `ref`, or on its default branch. */
export const remotePins =
  (github: () => Promise<GitHub>, repo: string, ref: string | undefined): ReadPins =>
  async () =>
    readRepoFile(await github(), repo, `.jouet/${PINS_FILE}`, ref);

/** A repository's plugins where no copies are kept. Each is fetched when one of its routines is first named. */
export const pinnedSource = (
  github: () => Promise<GitHub>,
  readPins: ReadPins,
  fetcher?: GitFetchHost,
): RoutineSource => {
  // The map holds results and not promises, so that a failure to fetch is not remembered.
  const fetched = new Map<string, CheckedPlugin>();
  const fetch = async (name: string): Promise<CheckedPlugin | undefined> => {
    const pins = await readPins();
    if (!pins) return undefined;
    const checked = await (await import("../plugins/fetched.ts")).fetchPinned(name, pins, await github(), fetcher);
    if (checked) fetched.set(name, checked);
    return checked;
  };
  return pluginSource((name) => fetched.get(name) ?? fetch(name));
};
