import { readFileSync } from "node:fs";

/** A file that the build wrote. `dist/` is one step up and over from this source file and from the bundle alike. */
export const assetPath = (name: string): string => `${import.meta.dirname}/../dist/${name}`;

export const readAsset = (name: string): Buffer<ArrayBuffer> => readFileSync(assetPath(name));
