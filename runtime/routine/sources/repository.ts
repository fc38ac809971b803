import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { decodeText } from "../../base/text/words.ts";
import type { RoutineSource } from "../catalog.ts";
import { EXTENSION, routineNamesAmong } from "../file-names.ts";
import type { Trusted } from "../trust.ts";

/** A work tree's routines. They are served from the very bytes that were hashed, so none can change in between. */
export const repositorySource = (root: string, stateDirectory: string | undefined): RoutineSource => {
  const directory = join(root, ".jouet");
  let contents: Promise<Trusted | undefined> | undefined;
  const read = (): Promise<Trusted | undefined> => {
    contents ??= existsSync(join(directory, "routines"))
      ? import("../trust.ts").then(({ readWithTrust }) => readWithTrust(directory, stateDirectory))
      : Promise.resolve(undefined);
    return contents;
  };
  return {
    async names() {
      return routineNamesAmong((await read())?.files.keys() ?? []);
    },
    async open(name) {
      const found = await read();
      const text = (path: string): string | undefined => {
        const bytes = found?.files.get(posix.join("routines", path));
        return bytes && decodeText(bytes);
      };
      const source = name.includes("/") ? undefined : text(name + EXTENSION);
      if (!found || source === undefined) return undefined;
      const why = found.state === "changed" ? "has changed since you trusted it" : "is not trusted";
      const hint = "read its routines, then run `jouet trust`";
      return {
        name,
        path: join(directory, "routines", name + EXTENSION),
        scope: `repo:${found.state}`,
        untrusted:
          found.state === "trusted"
            ? undefined
            : new JouetError("precondition", `${name} does not run: ${directory} ${why}`, { hint }),
        read: () => source,
        readBeside: text,
      };
    },
  };
};
