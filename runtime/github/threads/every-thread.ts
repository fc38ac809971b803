import { JouetError } from "../../errors.ts";
import type { Host } from "../../host.ts";
import { checkRepo, prRef, targetOf } from "../target.ts";
import { showComment, summarize } from "./condense.ts";
import { readDiscussion } from "./discussion.ts";

/** The word that names the PR which a routine passed. */
const prWord = (pr: unknown): string | undefined => {
  if (pr === undefined || pr === null) return undefined;
  if (typeof pr === "string" || typeof pr === "number") return String(pr);
  const { repo, number } = pr as { repo?: unknown; number?: unknown };
  if (typeof repo === "string" && typeof number === "number") return prRef({ repo: checkRepo(repo), number });
  throw new JouetError("usage", "github.threads takes a PR with `repo` and `number`, OWNER/NAME#NUMBER or a URL");
};

/** `github.threads`. */
export const everyThread = async (args: { pr: unknown; repo: string | undefined }, host: Host): Promise<unknown> => {
  const target = await targetOf(host, { pr: prWord(args.pr), repo: args.repo });
  const { repo, number, threads } = await readDiscussion(host, target);
  return {
    repo,
    number,
    threads: threads.map((thread) => ({
      ...thread,
      comments: thread.comments.map((comment) => showComment(comment, { full: true })),
      summary: summarize(thread.comments[0].body),
    })),
  };
};
