import { keepCopy } from "../../../../base/fs/originals.ts";
import { workTreeOf } from "../../../../base/host.ts";
import { changedFrom, type FileContents } from "../../model/contents.ts";
import type { DiagStep } from "../../model/findings.ts";
import type { DiagHost } from "../../model/programs.ts";

/**
 * `--safe` lets a step that writes run, and hk names effects only afterwards. If such a step ran and the files are no
 * longer as they were, this says so. It may as well have been the user who saved one, so nothing is put back.
 */
export const reportWrites = (host: DiagHost, steps: DiagStep[], before: FileContents): string | undefined => {
  const writers = steps.filter(({ writes }) => writes).map(({ name }) => name);
  const changed = writers.length > 0 ? changedFrom(workTreeOf(host).root, before) : [];
  if (changed.length === 0) return undefined;
  const copies = changed.flatMap((file) => {
    const bytes = before.get(file)?.bytes;
    const copy = bytes && keepCopy(host.env, file, bytes);
    return copy ? `; the earlier text of ${file} is in ${copy}` : [];
  });
  return `a check must not change files, and ${changed.join(", ")} changed while ${writers.join(", ")} ran with the effect \`write\`${copies.join("")}`;
};
