import type { Env } from "../../runtime/base/host.ts";
import { plural } from "../../runtime/base/text/words.ts";
import { type Finding, failure, failureFrom, ok, problemsOr } from "../../runtime/doctor/finding.ts";
import type { Project } from "../../runtime/doctor/project.ts";
import {
  type CheckedAutomations,
  isLanding,
  type MergeAutomation,
  methodsOf,
} from "../../runtime/doctor/routine-use.ts";
import { findRoutine } from "../../runtime/routine/catalog.ts";
import { type Invocation, parseInvocation } from "../../runtime/routine/invocation.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import { ArgvError } from "../../runtime/usage/errors.ts";
import { type Automation, fitsRepo, mayBeGivenArguments } from "../automation/automation.ts";
import { assertAllowed } from "../automation/loader.ts";
import { localRoutine } from "../automation/local-routine.ts";
import { operatorFilePath, readOperatorFile } from "../automation/operator-file.ts";
import { type ParsedAutomations, parseAutomations, problemText } from "../automation/parse.ts";
import { checkName } from "../automation/report-names.ts";
import { REPOSITORY_FILE } from "../automation/repository-file.ts";
import { ALLOWABLE } from "../settings/settings.ts";

/** One automations file, and where its routines are found. */
interface AutomationsFile extends ParsedAutomations {
  path: string;
  routineOf(automation: Automation): Promise<Routine>;
}

const NAME = "automations";

const repositoryFile = async (project: Project): Promise<AutomationsFile> => {
  const { id, name } = project.repository;
  return {
    ...parseAutomations((await project.read(REPOSITORY_FILE)) ?? "", REPOSITORY_FILE, { id, name }),
    path: REPOSITORY_FILE,
    async routineOf(automation) {
      const routine = await findRoutine(project.catalog, automation.routine);
      // What the service allows depends on its flags, so only what it never allows is certain to fail.
      assertAllowed(routine, { allowed: ALLOWABLE });
      return routine;
    },
  };
};

const operatorFile = async (env: Env): Promise<AutomationsFile> => {
  const path = operatorFilePath(env);
  return {
    ...readOperatorFile(path),
    path,
    async routineOf(automation) {
      const { routine } = await localRoutine({ env, operatorPath: path }, automation);
      if (routine.untrusted) throw routine.untrusted;
      return routine;
    },
  };
};

/** None where an API call may fill what the arguments lack, or the service's own environment may. */
const invocationsOf = (routine: Routine, automation: Automation, env: Env): Invocation[] => {
  try {
    return [parseInvocation(routine, automation.args, env)];
  } catch (error) {
    const isIncomplete = error instanceof ArgvError && /^(missing_required|var_too_few)/.test(error.kind);
    if (isIncomplete && mayBeGivenArguments(automation)) return [];
    throw error;
  }
};

const checkAutomation = async (
  file: AutomationsFile,
  automation: Automation,
  env: Env,
  repo: string | undefined,
): Promise<CheckedAutomations> => {
  const place = `automation \`${automation.name}\` (${file.path}:${automation.line})`;
  const appliesHere = automation.home !== undefined || (repo !== undefined && fitsRepo(automation.repo ?? [], repo));
  const check = appliesHere && automation.report === "check" ? checkName(automation) : undefined;
  const checkNames = check ? [check] : [];
  try {
    const routine = await file.routineOf(automation);
    const invocations = invocationsOf(routine, automation, env);
    const lands = appliesHere && isLanding(routine) && automation.args.includes("--yes");
    const lander: MergeAutomation = { place, methods: methodsOf(invocations), checkName: check, showsOnPrs: true };
    return { findings: [], landers: lands ? [lander] : [], checkNames };
  } catch (error) {
    const fix = `compare its \`routine\` and \`args\` with \`joue ${automation.routine} --help\``;
    return { findings: [failureFrom(NAME, error, fix, place)], landers: [], checkNames };
  }
};

/**
 * Finds the routine of each automation and parses its arguments, as the service would. No Luau runs.
 * `operatorEnv` is given where this machine's own automations are to be checked beside the repository's.
 */
export const checkAutomations = async (
  project: Project | undefined,
  operatorEnv?: Env,
): Promise<CheckedAutomations> => {
  const unread: Finding[] = [];
  const reads = [...(project ? [repositoryFile(project)] : []), ...(operatorEnv ? [operatorFile(operatorEnv)] : [])];
  const skip = (error: unknown): [] => {
    unread.push(failureFrom(NAME, error, "make the automations file readable"));
    return [];
  };
  const files = (await Promise.all(reads.map((read) => read.catch(skip)))).flat();
  const results = await Promise.all(
    files.flatMap((file) =>
      file.automations.map((automation) =>
        checkAutomation(file, automation, (!automation.home && operatorEnv) || {}, project?.repository.name),
      ),
    ),
  );
  const problems = [
    ...unread,
    ...files
      .flatMap((file) => file.problems)
      .map((problem) =>
        failure(NAME, problemText(problem), "correct that line; until then, the automation there does not run"),
      ),
    ...results.flatMap(({ findings }) => findings),
  ];
  return {
    findings:
      results.length > 0
        ? problemsOr(problems, ok(NAME, `no mistake found in ${plural(results.length, "automation")}`))
        : problems,
    landers: results.flatMap(({ landers }) => landers),
    checkNames: results.flatMap(({ checkNames }) => checkNames),
  };
};
