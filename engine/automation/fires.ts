import type { RoutineEvent } from "../../runtime/base/host.ts";
import type { Directory } from "../github/directory.ts";
import { type Controls, endingOf } from "../store/controls.ts";
import type { Fire } from "../store/queue.ts";
import { BY_HAND } from "../store/run-row.ts";
import type { Automation } from "./automation.ts";
import { prChanged } from "./trigger-kinds/github.ts";

export const fireOf = (automation: Automation, event: RoutineEvent, more: Partial<Fire> = {}): Fire => ({
  automation,
  trigger: event.kind,
  repo: event.repo,
  pr: event.pr,
  event,
  ...more,
});

export const prChangedFire = (
  automation: Automation,
  repo: string,
  pr: number,
  cause: string,
  more: Partial<Fire> = {},
): Fire => {
  const { event, ...options } = prChanged(repo, pr, cause);
  return fireOf(automation, event, { ...options, ...more });
};

/** Why an automation will not run again until it is resumed, pauses apart. */
export const endReason = ({ max_runs }: Automation, state: Controls = {}): string | undefined =>
  endingOf(state, max_runs ?? null);

/** The repositories that an automation runs for when no event names one. One with none runs once, for none. */
export const reposOf = async (
  directory: Pick<Directory, "expand">,
  { home, repo }: Automation,
): Promise<(string | undefined)[]> => {
  if (home) return [home.name];
  return repo ? directory.expand(repo) : [undefined];
};

/** The repositories that can be listed now, and why the rest cannot. One owner's trouble holds up no other. */
export const listableRepos = async (
  directory: Pick<Directory, "expand">,
  patterns: string[],
): Promise<{ repos: string[]; errors: unknown[] }> => {
  const repos = new Map<string, string>();
  const errors: unknown[] = [];
  for (const pattern of patterns) {
    try {
      for (const name of await directory.expand([pattern])) repos.set(name.toLowerCase(), name);
    } catch (error) {
      errors.push(error);
    }
  }
  return { repos: [...repos.values()], errors };
};

export const firesByHand = async (directory: Pick<Directory, "expand">, automation: Automation): Promise<Fire[]> =>
  (await reposOf(directory, automation)).map((repo) => ({ automation, trigger: BY_HAND, repo }));
