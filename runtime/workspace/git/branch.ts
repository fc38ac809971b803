import { type GitConfig, lastValue } from "./config.ts";

/** What git's configuration says of a local branch. Remotes are names or URLs. */
export interface Branch {
  name: string;
  /** The remote that it pulls from, and the full name of the ref there. */
  tracks: { remote: string; ref: string } | undefined;
  /** Set only when the user chose one. */
  pushRemote: string | undefined;
}

/** `.` stands for the local repository. */
const elsewhere = (remote: string | undefined): string | undefined => (remote && remote !== "." ? remote : undefined);

export const branchOf = (config: GitConfig, name: string): Branch => {
  const remote = elsewhere(lastValue(config, `branch.${name}.remote`));
  const ref = lastValue(config, `branch.${name}.merge`);
  return {
    name,
    tracks: remote && ref ? { remote, ref } : undefined,
    pushRemote: elsewhere(lastValue(config, `branch.${name}.pushremote`) ?? lastValue(config, "remote.pushdefault")),
  };
};

/** `main` for `refs/heads/main`; undefined for a ref that is no branch. */
export const branchIn = (ref: string | undefined): string | undefined => ref?.match(/^refs\/heads\/(.+)$/)?.[1];
