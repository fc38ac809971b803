import { allValues, type GitConfig, lastValue, namedValues } from "./config.ts";
import type { RemoteHosts } from "./hosts.ts";
import { parseRemoteUrl, type RemoteUrl, repoInPath, rewriteUrl } from "./remote-url.ts";

const PREFERRED = ["upstream", "github", "origin"];

/** The GitHub repositories behind a checkout's remotes. As in git, a `remote` is a name or a URL. */
export interface Remotes {
  fetchRepo(remote: string): Promise<string | undefined>;
  pushRepos(remote: string): Promise<string[]>;
  defaultRepo(): Promise<string | undefined>;
  /** Each remote's name and host. */
  describe(): Promise<string[]>;
}

export const remoteNames = (config: GitConfig): string[] => {
  const names = namedValues(config, "remote", "url").map(({ name }) => name);
  return [...new Set([...PREFERRED.filter((name) => names.includes(name)), ...names])];
};

/** A rule that sends a URL to a local mirror or through a proxy's path leaves the written one to name the repository. */
const effectiveUrl = (written: string, rewritten: string = written): RemoteUrl | undefined => {
  const url = parseRemoteUrl(rewritten);
  return url?.repo ? url : (parseRemoteUrl(written) ?? url);
};

const writtenUrls = (config: GitConfig, remote: string): string[] => {
  const urls = allValues(config, `remote.${remote}.url`);
  return urls.length > 0 ? urls : [remote];
};

const fetchUrl = (config: GitConfig, remote: string): RemoteUrl | undefined => {
  const [url = ""] = writtenUrls(config, remote);
  return effectiveUrl(url, rewriteUrl(config, url, "insteadof"));
};

const pushUrls = (config: GitConfig, remote: string): (RemoteUrl | undefined)[] => {
  const explicit = allValues(config, `remote.${remote}.pushurl`);
  if (explicit.length > 0) return explicit.map((url) => effectiveUrl(url, rewriteUrl(config, url, "insteadof")));
  return writtenUrls(config, remote).map((url) =>
    effectiveUrl(url, rewriteUrl(config, url, "pushinsteadof") ?? rewriteUrl(config, url, "insteadof")),
  );
};

export const remotesOf = (config: GitConfig, hosts: RemoteHosts): Remotes => {
  const names = remoteNames(config);
  const repoAt = async (url: RemoteUrl | undefined): Promise<string | undefined> =>
    url?.repo && (await hosts.isGitHub(url)) ? url.repo : undefined;
  const fetchRepo = (remote: string): Promise<string | undefined> => repoAt(fetchUrl(config, remote));
  /** What `gh repo set-default` chose. */
  const resolvedBy = (name: string): string | undefined => lastValue(config, `remote.${name}.gh-resolved`);

  return {
    fetchRepo,
    async pushRepos(remote) {
      const repos = (await Promise.all(pushUrls(config, remote).map(repoAt))).filter((repo) => repo !== undefined);
      if (repos.length > 0) return repos;
      // People turn pushing off with a push URL such as `no_push`.
      const fetched = await fetchRepo(remote);
      return fetched ? [fetched] : [];
    },
    async defaultRepo() {
      for (const name of new Set([...names.filter(resolvedBy), ...names])) {
        const repo = await fetchRepo(name);
        if (repo) return repoInPath(resolvedBy(name)?.split("/").slice(-2).join("/") ?? "") ?? repo;
      }
      return undefined;
    },
    describe: () =>
      Promise.all(
        names.map(async (name) => {
          const url = fetchUrl(config, name);
          if (!url) return `${name} (no host)`;
          return `${name} (${await hosts.describe(url)}${url.repo ? "" : ", with a path that is not OWNER/NAME"})`;
        }),
      ),
  };
};
