import { JouetError } from "../../base/errors.ts";
import { type Host, taped } from "../../base/host.ts";
import { type FileStat, parseNumstat, quoteArrowNames } from "./numstat.ts";
import { compareFiles, refuseOption, refuseOutside } from "./read-only.ts";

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

const readDiff = async (host: Host, { base, staged, stat, paths }: DiffArgs): Promise<string> => {
  const revisions = base === undefined ? [] : [base];
  refuseOutside(host, [...revisions, ...paths]);
  const run = (...format: string[]): Promise<string> =>
    compareFiles(host, "diff", [...PLAIN, ...format, ...(staged ? ["--cached"] : []), ...revisions, "--", ...paths]);
  if (!stat) return run();
  const text = await run("--numstat");
  return text.includes(" => ") ? quoteArrowNames(text, (await run("--name-only", "-z")).split("\0")) : text;
};

export const diff = async (args: DiffArgs, host: Host): Promise<string | FileStat[]> => {
  refuseOption("`base`", args.base);
  const text: unknown = await taped(host, ["git", "diff"], () => readDiff(host, args));
  if (typeof text !== "string")
    throw new JouetError("failed", "the fixture's git.diff must be git's output, as a string");
  return args.stat ? parseNumstat(text) : text;
};
