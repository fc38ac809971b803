import { dirname, join } from "node:path";
import { JouetError } from "../../base/errors.ts";
import { isWritableByOthers } from "../../base/fs/permissions.ts";
import { readRegularFile } from "../../base/fs/regular-file.ts";
import { once } from "../../base/once.ts";
import { decodeText } from "../../base/text/words.ts";
import type { RoutineSource } from "../catalog.ts";
import { EXTENSION, entriesOf, routineNames } from "../file-names.ts";

const readText = (path: string): string | undefined => {
  const bytes = readRegularFile(path);
  return bytes && decodeText(bytes);
};

/** The routines in a folder, all of which run. */
export const directorySource = (directory: string, scope?: string): RoutineSource => {
  const all = once(() => new Set(routineNames(entriesOf(directory))));
  return {
    names: () => [...all()],
    open(name) {
      if (!all().has(name)) return undefined;
      const path = join(directory, name + EXTENSION);
      const read = (): string => {
        const text = readText(path);
        if (text === undefined) throw new JouetError("usage", `${path} links to nothing`);
        return text;
      };
      return { name, path, scope, read, readBeside: (beside) => readText(join(directory, beside)) };
    },
  };
};

/** The machine's routines, which run unless someone other than their owner could have put them there. */
export const enforcedSource = (directory: string): RoutineSource => {
  const source = directorySource(directory, "enforced");
  return {
    names: source.names,
    async open(name) {
      const file = await source.open(name);
      const writable = file?.path && [file.path, directory, dirname(directory)].find(isWritableByOthers);
      if (!writable) return file;
      const untrusted = new JouetError(
        "precondition",
        `${name} does not run: its group or others can write ${writable}`,
        {
          hint: `chmod go-w ${writable}`,
        },
      );
      return { ...file, scope: "enforced:writable", untrusted };
    },
  };
};
