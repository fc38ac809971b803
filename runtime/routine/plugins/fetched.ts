import type { GitHub } from "../../github/api/client.ts";
import { readThroughApi, repoOn } from "./api.ts";
import type { GitFetchHost } from "./git.ts";
import { parsePins } from "./pins.ts";
import type { CheckedPlugin } from "./source.ts";
import { verify, withheld } from "./verify.ts";

const REPIN = "pin it again with `jouet plugin add --repo`";

/** One of a repository's plugins, from where its pin says. Without `fetcher`, only from this GitHub. */
export const fetchPinned = async (
  name: string,
  pins: string,
  github: GitHub,
  fetcher: GitFetchHost | undefined,
): Promise<CheckedPlugin | undefined> => {
  const pin = parsePins(Buffer.from(pins), ".jouet/plugins.toml").get(name);
  if (!pin) return undefined;
  if (!("git" in pin))
    return withheld(name, "invalid", "it is pinned to a folder, and only a commit will do here", REPIN);
  const repo = repoOn(github, pin.git);
  if (repo) return verify(name, pin, await readThroughApi(github, repo, pin), `${repo}@${pin.rev}`, REPIN);
  if (!fetcher) {
    return withheld(name, "invalid", `a repository's plugins must be hosted on ${github.connection.endpoints.webHost}`);
  }
  const { files } = await (await import("./git.ts")).readCommit(fetcher, pin);
  return verify(name, pin, files, `${pin.git}@${pin.rev}`, REPIN);
};
