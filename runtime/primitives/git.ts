import { JouetError } from "../base/errors.ts";
import type { Params } from "../usage/params.ts";
import { parseNumstat } from "../workspace/git/numstat.ts";
import { declareFunction, notFoundIfNil, type Primitive, readsWith } from "./declaration.ts";

const PATHS = {
  paths: { type: "list", placeholder: "PATH", help: "Only these paths, from the root of the work tree" },
} as const satisfies Params;

/** git would read the word as an option, and some options write files or run programs. */
const refuseOption = (what: string, word: string | undefined): void => {
  if (word?.startsWith("-")) throw new JouetError("failed", `${what} cannot start with \`-\`: \`${word}\``);
};

export const GIT_PRIMITIVES: Primitive[] = [
  declareFunction({
    name: "git.state",
    about: "The branch, how far it is from its upstream, and the uncommitted changes",
    ...readsWith("git.read"),
    load: async () => (await import("../workspace/git/state.ts")).state,
  }),
  declareFunction({
    name: "git.diff",
    about: "The changes in the work tree, as a patch or as line counts",
    ...readsWith("git.read"),
    flags: {
      base: { type: "string", placeholder: "REV", help: "Compare with this commit or range, not with the index" },
      staged: { type: "switch", help: "The staged changes" },
      stat: { type: "switch", help: "List each file with its added and deleted lines" },
      ...PATHS,
    },
    validate: ({ base }) => refuseOption("`base`", base),
    fixture: { key: () => ["git", "diff"] },
    toResult(text: unknown, { stat }) {
      if (typeof text === "string") return stat ? parseNumstat(text) : text;
      throw new JouetError("failed", "the fixture's git.diff must be git's output, as a string");
    },
    load: async () => (await import("../workspace/git/diff.ts")).diff,
  }),
  declareFunction({
    name: "git.log",
    about: "Commits, newest first",
    ...readsWith("git.read"),
    flags: {
      range: { type: "string", placeholder: "RANGE", help: "A commit or a range such as main..HEAD; HEAD if left out" },
      max: { type: "integer", placeholder: "N", default: "20", help: "At most this many commits" },
      ...PATHS,
    },
    validate({ range, max }) {
      refuseOption("`range`", range);
      if (max < 0) throw new JouetError("usage", `\`max\` must be 0 or more, not ${max}`);
    },
    fixture: { key: () => ["git", "log"] },
    load: async () => (await import("../workspace/git/history.ts")).log,
  }),
  declareFunction({
    name: "git.refs",
    about: "Branches, tags and other refs, by their full names",
    ...readsWith("git.read"),
    args: { pattern: { type: "string", help: "A prefix or a glob, such as refs/tags or refs/heads/fix-*" } },
    validate: ({ pattern }) => refuseOption("the pattern", pattern),
    fixture: { key: () => ["git", "refs"] },
    load: async () => (await import("../workspace/git/history.ts")).refs,
  }),
  declareFunction({
    name: "git.last_tag",
    command: "git last-tag",
    about: "The name of the nearest tag in HEAD's history, if there is one",
    ...readsWith("git.read"),
    args: { pattern: { type: "string", help: "Only tags that fit this glob, such as v*" } },
    exitCode: notFoundIfNil,
    fixture: { key: () => ["git", "last_tag"] },
    load: async () => (await import("../workspace/git/history.ts")).lastTag,
  }),
  declareFunction({
    name: "git.rev",
    about: "The full SHA of the commit that a name stands for, if there is one",
    ...readsWith("git.read"),
    args: { name: { type: "string", required: true, help: "A branch, a tag, or a revision such as HEAD~2" } },
    exitCode: notFoundIfNil,
    fixture: { isSparse: true },
    load: async () => (await import("../workspace/git/history.ts")).rev,
  }),
];
