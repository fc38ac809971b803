import { JouetError } from "../../base/errors.ts";
import type { Current, CurrentPr } from "../../base/host.ts";
import { once } from "../../base/once.ts";
import { complaintOf } from "../../base/process/capture.ts";
import { LaunchError } from "../../base/process/launch.ts";
import { sameName } from "../../base/text/words.ts";
import { type Branch, branchIn, branchOf } from "./branch.ts";
import { type GitConfig, LIST_CONFIG, parseConfig } from "./config.ts";
import { hostsOf, type RemoteHosts } from "./hosts.ts";
import { pushedName } from "./pushed-name.ts";
import { parseRemoteUrl, repoInPath } from "./remote-url.ts";
import { type Remotes, remotesOf } from "./remotes.ts";
import { type GitHost, runGit } from "./run-git.ts";
import { holdsGit } from "./work-tree.ts";

type Place = GitHost & { webHost: string; note(line: string): void };

interface Checkout {
  config: GitConfig;
  /** Absent when HEAD is detached. */
  branch: Branch | undefined;
}

const NO_CHECKOUT: Checkout = { config: [], branch: undefined };

/** A checkout that git cannot read is reported and then ignored, as `--repo` may make it needless. */
const readCheckout = async (place: Place): Promise<Checkout> => {
  if (!place.workTree || !(holdsGit(place.workTree.root) || place.env.GIT_DIR)) return NO_CHECKOUT;
  try {
    const [listing, head] = await Promise.all([
      runGit(place, LIST_CONFIG),
      runGit(place, ["symbolic-ref", "--quiet", "HEAD"]),
    ]);
    const failure = head.exitCode > 1 ? head : listing.exitCode > 0 ? listing : undefined;
    if (!failure) {
      const config = parseConfig(listing.stdout);
      const name = branchIn(head.stdout.trim());
      return { config, branch: name === undefined ? undefined : branchOf(config, name) };
    }
    place.note(`git cannot read this checkout: ${complaintOf(failure)}`);
  } catch (error) {
    if (!(error instanceof LaunchError)) throw error;
    place.note(`the checkout was not read: ${error.message}`);
  }
  return NO_CHECKOUT;
};

/** gh's variable: `OWNER/NAME`, `HOST/OWNER/NAME` or a URL. */
const parseGhRepo = async (value: string, hosts: RemoteHosts, webHost: string): Promise<string> => {
  const plain = repoInPath(value);
  if (plain) return plain;
  const url = (value.includes("://") ? undefined : parseRemoteUrl(`https://${value}`)) ?? parseRemoteUrl(value);
  if (!url?.repo) throw new JouetError("usage", "GH_REPO must be OWNER/NAME or HOST/OWNER/NAME");
  if (await hosts.isGitHub(url)) return url.repo;
  throw new JouetError("usage", `GH_REPO is on ${url.hostname}, but the GitHub in use is ${webHost}`, {
    hint: `set GH_HOST=${url.hostname}`,
  });
};

/** A PR's number means nothing in another repository, where it would be someone else's PR. */
const trackedPr = (number: number, from: string | undefined, current: string | undefined): CurrentPr => {
  if (!current || (from && sameName(from, current))) return { kind: "number", number };
  throw new JouetError("usage", `this branch tracks PR ${number} of ${from ?? "another host"}, not of ${current}`, {
    hint: `name it as ${from ?? "OWNER/NAME"}#${number}`,
  });
};

/** The current repository and PR of a checkout. git is not run until one of them is asked for. */
export const checkoutCurrent = (place: Place): Current => {
  const { env, signal, webHost } = place;
  const hosts = hostsOf(webHost, { env, signal });
  const checkout = once(() => readCheckout(place));
  const remotes = once(async (): Promise<Remotes> => remotesOf((await checkout()).config, hosts));

  const repo = once(async (): Promise<string | undefined> => {
    const named = env.GH_REPO?.trim();
    if (named) return parseGhRepo(named, hosts, webHost);
    const found = await (await remotes()).defaultRepo();
    const tried = found ? [] : await (await remotes()).describe();
    if (tried.length > 0) place.note(`no git remote is a repository on ${webHost}; tried ${tried.join(", ")}`);
    return found;
  });

  const headName = once(async (): Promise<string | undefined> => {
    const { config, branch } = await checkout();
    return branch && pushedName(place, config, branch);
  });

  const pr = once(async (): Promise<CurrentPr | undefined> => {
    const tracks = (await checkout()).branch?.tracks;
    const number = tracks?.ref.match(/^refs\/pull\/([1-9]\d*)\/head$/)?.[1];
    if (tracks && number)
      return trackedPr(Number(number), await (await remotes()).fetchRepo(tracks.remote), await repo());
    const branch = await headName();
    return branch === undefined ? undefined : { kind: "branch", branch };
  });

  const headRepos = async (name: string): Promise<string[]> => {
    const { config, branch: checkedOut } = await checkout();
    // `name` is the one on GitHub, and the checked-out branch may go by another here.
    const isCheckedOut = checkedOut && name === (await headName());
    const { tracks, pushRemote } = isCheckedOut ? checkedOut : branchOf(config, name);
    const remote = pushRemote ?? (branchIn(tracks?.ref) === name ? tracks?.remote : undefined);
    const { pushRepos } = await remotes();
    if (remote) return pushRepos(remote);
    const [origin, base] = await Promise.all([pushRepos("origin"), repo()]);
    return base && !origin.some((other) => sameName(other, base)) ? [...origin, base] : origin;
  };

  return { repo, pr, headRepos };
};
