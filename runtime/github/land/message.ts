import { isBot } from "../actor.ts";
import type { Ready } from "./assess.ts";

/** A template's hints. An unclosed one hides the rest, as it does on the page. */
const withoutComments = (body: string): string => body.replace(/<!--[\s\S]*?(?:-->|$)/g, "");

/** A message of our own replaces GitHub's, which is what would have credited the other authors. */
const coAuthors = ({ pr, details }: Ready): string[] =>
  details.commits.flatMap(({ author, message, parents }) => {
    const login = author?.user?.login ?? "";
    const isOther = author?.name && author.email && login !== pr.author && !isBot(login) && parents.totalCount < 2;
    return [
      ...(isOther ? [`Co-authored-by: ${author.name} <${author.email}>`] : []),
      ...(message.match(/^co-authored-by: .*/gim) ?? []),
    ];
  });

/** A squash commit's title and body, from the PR's. */
export const squashMessage = (ready: Ready): { commit_title: string; commit_message: string } => {
  const body = withoutComments(ready.details.body).replaceAll("\r\n", "\n").trim();
  const trailers = [...new Set(coAuthors(ready))].filter((trailer) => !body.includes(trailer));
  return {
    commit_title: `${ready.pr.title} (#${ready.pr.number})`,
    commit_message: [body, trailers.join("\n")].filter(Boolean).join("\n\n"),
  };
};
