import { cpSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { workTreeOf } from "../../git/run.ts";
import { type Contents, changedFrom } from "../contents.ts";
import type { Step } from "../findings.ts";
import type { DiagHost } from "../programs.ts";

/**
 * `--safe` lets a step that writes run, and hk names effects only afterwards. So if such a step ran and the files
 * are no longer as they were, they are put back. The answer says so, and is undefined if there was nothing to undo.
 */
export const undoWrites = (host: DiagHost, steps: Step[], before: Contents): string | undefined => {
  const { root } = workTreeOf(host);
  const writers = steps.filter(({ writes }) => writes).map(({ name }) => name);
  const changed = writers.length > 0 ? changedFrom(root, before) : [];
  if (changed.length === 0) return undefined;
  // It may as well have been the user who saved a file meanwhile, so what is replaced is kept.
  const kept = mkdtempSync(join(host.logDirectory ?? tmpdir(), "diag-replaced-"));
  for (const file of changed) {
    const [path, bytes] = [join(root, file), before.get(file)?.bytes];
    if (!bytes) continue;
    if (existsSync(path)) cpSync(path, join(kept, file));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
  }
  return `a check must not change files, and ${changed.join(", ")} changed while ${writers.join(", ")} ran with the effect \`write\`; the earlier text is back, and the changed text is in ${kept}`;
};
