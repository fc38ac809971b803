import manifest from "../../package.json" with { type: "json" };
import { VERSION } from "./version.ts";

/** `OWNER/NAME` from any form that npm takes for `repository`: a URL, an SSH address or `github:OWNER/NAME`. */
export const repoNameIn = (repository: string | { url: string }): string => {
  const address = typeof repository === "string" ? repository : repository.url;
  const [name] = address.replace(/(\.git)?\/?$/, "").match(/[\w.-]+\/[\w.-]+$/) ?? [];
  if (!name) throw new Error(`\`repository\` in package.json must end in OWNER/NAME, and is \`${address}\``);
  return name;
};

/** This project's repository on GitHub. A fork's owner changes `repository` in package.json, then runs `npm run docs`. */
export const PROJECT_REPO = repoNameIn(manifest.repository);

/** What a workflow's `uses` says to run the Action. */
export const ACTION_REFERENCE = `${PROJECT_REPO}@v${VERSION.split(".")[0]}`;
