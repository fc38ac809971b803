import type { GraphTables } from "../graph/graph.ts";
import type { YieldToEventLoop } from "../graph/turn.ts";
import { link } from "../link/link.ts";
import type { FileFacts } from "../syntax/facts.ts";
import { fileTypeOf } from "../syntax/file-types.ts";
import { digestOf, type IndexedFile, type IndexStore } from "./store.ts";
import { readSource } from "./survey.ts";

/** Parses the files that changed, and links them all again. */
export const rebuildGraph = async (
  root: string,
  seen: Map<string, IndexedFile>,
  store: IndexStore,
  turn: YieldToEventLoop,
): Promise<GraphTables> => {
  const saved = store.read("facts");
  const facts: NonNullable<typeof saved> = new Map();
  const [sources, manifests] = [new Map<string, FileFacts>(), new Map<string, string>()];

  /** The file may have changed since it was hashed, and what counts is the text that is used. */
  const read = (path: string, file: IndexedFile): string => {
    const text = readSource(root, path);
    file.digest = digestOf(text);
    return text;
  };

  for (const [path, file] of seen) {
    const known = saved?.get(path);
    if (!fileTypeOf(path)) manifests.set(path, read(path, file));
    else if (known?.digest === file.digest) {
      sources.set(path, JSON.parse(known.json.toString()));
      facts.set(path, known);
    } else {
      const { extract } = await import("../extract.ts");
      const extraction = (await extract(path, read(path, file))) as FileFacts;
      sources.set(path, extraction);
      facts.set(path, { digest: file.digest, json: Buffer.from(JSON.stringify(extraction)) });
    }
    await turn();
  }
  await store.write("facts", facts);
  return link(sources, manifests, turn);
};
