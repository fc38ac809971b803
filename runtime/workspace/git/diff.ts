import type { Host } from "../../base/host.ts";
import { quoteArrowNames } from "./numstat.ts";
import { compareFiles, refuseOutside } from "./read-only.ts";

interface DiffArgs {
  base: string | undefined;
  staged: boolean;
  stat: boolean;
  paths: string[];
}

/** Whatever the configuration says, git runs no other program and the patch has the usual form. */
export const PLAIN = [
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

/** What git prints: a patch, or with `stat` its counts. The declaration's `validate` has refused an option as `base`. */
export const diff = async ({ base, staged, stat, paths }: DiffArgs, host: Host): Promise<string> => {
  const revisions = base === undefined ? [] : [base];
  refuseOutside(host, [...revisions, ...paths]);
  const run = (...format: string[]): Promise<string> =>
    compareFiles(host, "diff", [...PLAIN, ...format, ...(staged ? ["--cached"] : []), ...revisions, "--", ...paths]);
  if (!stat) return run();
  const text = await run("--numstat");
  return text.includes(" => ") ? quoteArrowNames(text, (await run("--name-only", "-z")).split("\0")) : text;
};
