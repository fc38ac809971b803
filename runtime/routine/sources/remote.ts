import { posix } from "node:path";
import type { GitHub } from "../../github/api/client.ts";
import { readRepoFile } from "../../github/api/files.ts";
import * as is from "../../github/api/shape.ts";
import type { RoutineSource } from "../catalog.ts";
import { EXTENSION, routineNames } from "../file-names.ts";

const FOLDER = ".jouet/routines";

const Listing = is.array(is.object({ name: is.string }));
const File = is.object({ type: is.string });

/** A repository's routines, read through the API at `ref`, or from its default branch. Each file is read once. */
export const remoteSource = (github: () => Promise<GitHub>, repo: string, ref: string | undefined): RoutineSource => {
  const files = new Map<string, string | undefined>();
  const read = async (path: string): Promise<string | undefined> => {
    if (!files.has(path))
      files.set(
        path,
        (await readRepoFile(await github(), repo, posix.join(FOLDER, path), ref))?.replaceAll("\r\n", "\n"),
      );
    return files.get(path);
  };
  return {
    async names() {
      const query = ref ? `?ref=${encodeURIComponent(ref)}` : "";
      const path = `/repos/${repo}/contents/${FOLDER}${query}`;
      const found = await (await github()).find(path, is.anything);
      // A file in the folder's place holds no routines.
      if (found === undefined || is.fits(File, found)) return [];
      return routineNames(is.checked(Listing, found, `GET ${path}`).map(({ name }) => name));
    },
    async open(name) {
      const source = routineNames([name + EXTENSION]).length > 0 ? await read(name + EXTENSION) : undefined;
      const path = `${repo}/${FOLDER}/${name}${EXTENSION}${ref ? `@${ref}` : ""}`;
      return source === undefined ? undefined : { name, path, read: () => source, readBeside: read };
    },
  };
};
