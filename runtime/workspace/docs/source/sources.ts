import { readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { followLinks } from "../../../base/fs/paths.ts";
import { isMissing, readRegularFile } from "../../../base/fs/regular-file.ts";
import { decodeText } from "../../../base/text/words.ts";

/** One package's files, by their paths from its directory. Whatever lies outside it does not exist. */
export interface Sources {
  directory: string;
  isFile(path: string): boolean;
  text(path: string): string | undefined;
  files(folder: string): string[];
  /** Links are left out, so that a walk always ends. */
  folders(folder: string): string[];
}

const entriesOf = (directory: string) => {
  try {
    return readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
};

export const namesIn = (directory: string): string[] => entriesOf(directory).map(({ name }) => name);

const isWithin = (directory: string, path: string): boolean => {
  const inner = relative(directory, path);
  return inner.split(sep)[0] !== ".." && !isAbsolute(inner);
};

/** `owns` narrows a directory that several packages share. */
export const sourcesIn = (given: string, owns = (_path: string): boolean => true): Sources => {
  const directory = followLinks(given);
  const isOurs = (path: string): boolean =>
    isWithin(directory, path) && owns(relative(directory, path).replaceAll(sep, "/"));
  const locate = (path: string): string | undefined => {
    const real = !path.includes("\0") && isOurs(join(directory, path)) && followLinks(join(directory, path));
    return real && isOurs(real) ? real : undefined;
  };
  const file = (path: string): string | undefined => {
    const real = locate(path);
    try {
      return real && statSync(real).isFile() ? real : undefined;
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  };
  const list = (folder: string, wantsFolders: boolean): string[] => {
    const real = locate(folder);
    return (real ? entriesOf(real) : [])
      .filter((entry) => entry.isDirectory() === wantsFolders && isOurs(join(directory, folder, entry.name)))
      .map(({ name }) => name);
  };
  return {
    directory,
    isFile: (path) => file(path) !== undefined,
    text(path) {
      const real = file(path);
      const bytes = real === undefined ? undefined : readRegularFile(real);
      return bytes && decodeText(bytes);
    },
    files: (folder) => list(folder, false),
    folders: (folder) => list(folder, true),
  };
};

/** `folder` and the folders below it that `enters` lets in, parents first. */
export function* foldersUnder(
  sources: Sources,
  folder: string,
  enters: (name: string, path: string) => boolean,
): Generator<string> {
  yield folder;
  for (const name of sources.folders(folder)) {
    const path = folder ? `${folder}/${name}` : name;
    if (enters(name, path)) yield* foldersUnder(sources, path, enters);
  }
}
