import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../../base/text/words.ts";

/** The files at a project's root. */
export interface ProjectFiles {
  has(name: string): boolean;
  /** Undefined for anything but a file. */
  read(name: string): string | undefined;
  isExecutable(name: string): boolean;
}

export const projectFiles = (root: string): ProjectFiles => {
  const has = (name: string): boolean => existsSync(join(root, name));
  const isFile = (name: string): boolean => has(name) && statSync(join(root, name)).isFile();
  return {
    has,
    read: (name) => (isFile(name) ? decodeText(readFileSync(join(root, name))) : undefined),
    isExecutable: (name) => isFile(name) && (statSync(join(root, name)).mode & 0o111) !== 0,
  };
};
