import type { Agent } from "../../runtime/base/agent.ts";
import { findDirectories } from "../../runtime/base/directories.ts";
import { currentOf } from "../../runtime/github/event/event.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";
import { checkoutCurrent } from "../../runtime/workspace/git/current.ts";
import type { Automation } from "../automation/automation.ts";
import type { GitHubContext } from "../github/access.ts";
import type { Repo } from "../github/repo.ts";
import type { ActiveRun } from "./active-run.ts";
import { environmentOf } from "./environment.ts";
import type { Parking } from "./parking.ts";
import type { StoredLog } from "./stored-log.ts";

interface HostedRun {
  active: ActiveRun;
  automation: Automation;
  repo: Repo | undefined;
  stored: StoredLog;
  parking: Parking;
}

/** The part of a run's host that follows from its automation and its event alone. `Attempt` adds GitHub and the hooks. */
export const baseHost = (
  { agent, access, settings }: GitHubContext & { agent: Agent },
  { active: { run, signal, clock }, automation, repo, stored: { log }, parking }: HostedRun,
  workTree: RoutineHost["workTree"],
): Omit<RoutineHost, "github"> => {
  const env = environmentOf(settings, automation);
  return {
    workTree,
    current:
      repo || !workTree
        ? currentOf({ repo: repo?.name, pr: run.pr ?? undefined })
        : checkoutCurrent({ env, signal, workTree, webHost: access.endpoints.webHost, note: () => {} }),
    event: run.event && { ...run.event, repo: repo?.name, count: run.run_number ?? undefined },
    env,
    clock,
    output: {
      print: () => {},
      note: (line) => log.note("note", line),
      progress(progress) {
        if (!progress) return;
        parking.state = `${progress.label}: ${progress.state}`;
        log.note("waiting", parking.state);
      },
    },
    signal,
    park: parking.park,
    logDirectory: automation.home ? undefined : findDirectories(settings.env).logs,
    ...(automation.home && { confinedTo: settings.allowedHosts }),
    agent,
  };
};
