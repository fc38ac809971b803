import { readAsset } from "../base/assets.ts";
import type { Ref } from "./instance.ts";
import type { Chunk } from "./program.ts";
import { SpareInstances } from "./spare-instances.ts";
import { withQuickCompile } from "./v8-flags.ts";

export const IMAGE_FILE = "luau.wasm";
export const MANIFEST_SECTION = "manifest";

/** Where things are in the memory that the image starts with. */
export interface Manifest {
  state: number;
  /** The prelude's function that runs a program. */
  main: Ref;
  /** Where Asyncify keeps the call stack of a suspended run. */
  unwindArea: number;
  precompiled: (Chunk & { ref: Ref })[];
}

export interface Image extends Manifest {
  instances: SpareInstances;
}

const readImage = (): Image => {
  const module = withQuickCompile(() => new WebAssembly.Module(readAsset(IMAGE_FILE)));
  const [section] = WebAssembly.Module.customSections(module, MANIFEST_SECTION) as [ArrayBuffer];
  return { ...(JSON.parse(Buffer.from(section).toString()) as Manifest), instances: new SpareInstances(module) };
};

let image: Image | undefined;

/** The Luau binary, with a ready state as its initial memory. One module serves every run on a thread. */
export const loadImage = (): Image => {
  image ??= readImage();
  return image;
};
