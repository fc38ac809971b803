import { readFileSync } from "node:fs";

/** The bundle lies in `dist/` itself. Tests load this source file, which is two folders below the root. */
const DIST = import.meta.dirname.replace(/runtime[\\/]base$/, "dist");

/** A file that the build wrote. */
export const assetPath = (name: string): string => `${DIST}/${name}`;

export const readAsset = (name: string): Buffer<ArrayBuffer> => readFileSync(assetPath(name));
