import { join } from "node:path";
import { findDirectories } from "../../runtime/base/directories.ts";
import { EXIT, JouetError, toJouetError } from "../../runtime/base/errors.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { alignColumns } from "../../runtime/base/text/words.ts";
import { PINS_FILE } from "../../runtime/routine/file-names.ts";
import { syncCopy } from "../../runtime/routine/plugins/copies.ts";
import { findInstalled, type InstalledPlugins } from "../../runtime/routine/plugins/installed.ts";
import { commitOf, type Pin, parsePins, sourceOf, writePin } from "../../runtime/routine/plugins/pins.ts";
import type { HashedFolder } from "../../runtime/routine/trust.ts";
import { findWorkTree, holdsGit } from "../../runtime/workspace/git/work-tree.ts";
import { cliHost } from "../host/host.ts";

interface Synced {
  name: string;
  fetched?: boolean;
  error?: string;
}

export const TRUST_AGAIN = "this changed .jouet; `jouet trust` lets it run as it is now";

export const installedHere = (): InstalledPlugins =>
  findInstalled(findDirectories(process.env), findWorkTree(process.cwd()).root);

export const pinsPath = (inRepo: boolean): string => {
  const { root } = findWorkTree(process.cwd());
  if (inRepo && !holdsGit(root))
    throw new JouetError("precondition", "--repo needs a git repository, and this is none");
  const folder = inRepo ? join(root, ".jouet") : findDirectories(process.env).config;
  if (!folder) throw new JouetError("precondition", "pins need a place to be kept: set HOME or XDG_CONFIG_HOME");
  return join(folder, PINS_FILE);
};

const notesOf = ({ problems }: InstalledPlugins): string[] =>
  problems.map(({ message, hint }) => (hint ? `${message}; ${hint}` : message));

export const listPlugins = async (): Promise<Outcome> => {
  const installation = installedHere();
  const plugins = await Promise.all(
    installation.plugins.map(async ({ name, by, path, pin, check }) => {
      const checked = await check();
      return {
        name,
        pinned_by: by,
        source: pin ? sourceOf(pin) : path,
        commit: pin && commitOf(pin),
        digest: pin?.digest,
        state: checked.state,
        enforced: by === "system" || undefined,
        problem: "problem" in checked ? checked.problem.message : undefined,
      };
    }),
  );
  const notes = notesOf(installation);
  const lines = [
    ...alignColumns(
      plugins.map((one) => [one.name, one.state, one.pinned_by, one.source, one.commit?.slice(0, 12) ?? ""]),
    ),
    ...[...plugins.flatMap(({ problem }) => problem ?? []), ...notes].map((note) => `note: ${note}`),
  ];
  const json = { plugins, notes: notes.length > 0 ? notes : undefined };
  return { exitCode: 0, json, text: lines.join("\n") || "no plugins; `jouet plugin add SOURCE` adds one" };
};

export const removePlugin = (name: string, inRepo: boolean): Outcome => {
  const path = pinsPath(inRepo);
  if (!writePin(path, name, undefined)) {
    throw new JouetError("not_found", `no plugin \`${name}\` is pinned in ${path}`, {
      hint: "`jouet plugin ls` shows who pins each; --repo removes a repository's",
    });
  }
  const lines = [`removed ${name} from ${path}`, ...(inRepo ? [TRUST_AGAIN] : [])];
  return { exitCode: 0, json: { name, pinned_in: path, removed: true }, text: lines.join("\n") };
};

const syncAll = async (pins: [string, Pin][]): Promise<Synced[]> => {
  const host = cliHost();
  const results: Synced[] = [];
  for (const [name, pin] of pins) {
    try {
      results.push({ name, fetched: await syncCopy(host, findDirectories(host.env).state, name, pin) });
    } catch (error) {
      host.signal.throwIfAborted();
      results.push({ name, error: toJouetError(error).message });
    }
  }
  return results;
};

export const syncPlugins = async (): Promise<Outcome> => {
  const installation = installedHere();
  const plugins = await syncAll(installation.plugins.flatMap(({ name, pin }) => (pin ? [[name, pin]] : [])));
  const notes = notesOf(installation);
  const lines = [
    ...plugins.map(({ name, fetched, error }) => `${name}: ${error ?? (fetched ? "fetched" : "verified")}`),
    ...notes.map((note) => `note: ${note}`),
  ];
  const unread = installation.problems.find(({ code }) => code === "usage");
  return {
    exitCode: plugins.some(({ error }) => error) ? EXIT.remote : (unread?.exitCode ?? EXIT.ok),
    json: { plugins, notes: notes.length > 0 ? notes : undefined },
    text: lines.join("\n") || "no plugins are pinned",
  };
};

/** For `jouet trust`: fetches what these very files pin, and gives the names. */
export const fetchPinnedBy = async ({ directory, files }: HashedFolder): Promise<string[]> => {
  const synced = await syncAll([...parsePins(files.get(PINS_FILE), join(directory, PINS_FILE))]);
  const failure = synced.find(({ error }) => error);
  if (failure) throw new JouetError("remote", `${directory} was not trusted: ${failure.error}`);
  return synced.map(({ name }) => name);
};
