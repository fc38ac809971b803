import { existsSync } from "node:fs";
import { checkAutomations } from "../../engine/doctor/automations.ts";
import { savedAppPath } from "../../engine/settings/app.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { sameName } from "../../runtime/base/text/words.ts";
import { runDoctor } from "../../runtime/doctor/doctor.ts";
import { type Finding, failureFrom } from "../../runtime/doctor/finding.ts";
import type { GitHub } from "../../runtime/github/api/client.ts";
import { checkRepo } from "../../runtime/github/api/target.ts";
import type { RoutineHost } from "../../runtime/routine/host.ts";
import { cliHost } from "../host/host.ts";

interface AppChecks {
  /** The client to examine the repository with. */
  github: GitHub;
  findings: Promise<Finding[]>;
}

const hasApp = ({ env }: RoutineHost): boolean => Boolean(env.APP_ID) || existsSync(savedAppPath(env) ?? "");

const hasToken = ({ connection }: GitHub): Promise<boolean> =>
  connection.credentials.token().then(
    () => true,
    () => false,
  );

/** On the service's own machine there may be no person's token, and the App's then takes its place. */
const startAppChecks = async (host: RoutineHost, github: GitHub, repo: string | undefined): Promise<AppChecks> => {
  if (!hasApp(host)) return { github, findings: Promise.resolve([]) };
  try {
    const { AppDoctor } = await import("../../service/doctor/app.ts");
    const app = await AppDoctor.open(host.env, github, repo);
    const findings = app.check();
    const credentials = (await hasToken(github)) ? undefined : await app.readCredentials();
    return { github: credentials ? github.with({ credentials }) : github, findings };
  } catch (error) {
    return { github, findings: Promise.resolve([failureFrom("app", error, "correct that setting of the service")]) };
  }
};

export const doctor = async (given: string | undefined): Promise<Outcome> => {
  const host = cliHost();
  const named = given === undefined ? undefined : checkRepo(given);
  const current = await host.current.repo();
  const repo = named ?? current;
  const isCheckedOut = repo !== undefined && sameName(repo, current ?? "");
  const { github, findings } = await startAppChecks(host, await host.github(), repo);
  return runDoctor(
    { ...host, github: async () => github },
    {
      repo,
      checkout: isCheckedOut ? host.workTree?.root : undefined,
      checkAutomations: (project) => checkAutomations(project, host.env),
      otherChecks: findings,
    },
  );
};
