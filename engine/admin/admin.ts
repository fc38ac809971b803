import { JouetError } from "../../runtime/base/errors.ts";
import type { Env } from "../../runtime/base/host.ts";
import { nearest } from "../../runtime/base/text/nearest.ts";
import { AGENT_RUN } from "../../runtime/workspace/agent/recursion.ts";
import type { Automation } from "../automation/automation.ts";
import { canChange } from "../automation/can-change.ts";
import { localRoutine } from "../automation/local-routine.ts";
import { problemText } from "../automation/parse.ts";
import { AutomationRegistry } from "../automation/registry.ts";
import { withStore } from "../store/open.ts";
import type { Sql } from "../store/sql.ts";

/** What the `jouet automation` commands work on: the store and the definitions. They need no running service. */
export interface AutomationAdmin {
  sql: Sql;
  registry: AutomationRegistry;
}

export const openAutomationAdmin = async (env: Env, sql: Sql): Promise<AutomationAdmin> => ({
  sql,
  registry: await AutomationRegistry.open(env, sql),
});

export const withAutomationAdmin = <T>(env: Env, work: (admin: AutomationAdmin) => Promise<T>): Promise<T> =>
  withStore(env, async (sql) => work(await openAutomationAdmin(env, sql)));

/** Whether this command is run by an agent that jouet started, which must not get a person's rights. */
export const isInAgent = ({ registry }: AutomationAdmin): boolean => Boolean(registry.env[AGENT_RUN]);

export const needsApproval = ({ registry }: AutomationAdmin, automation: Automation): Promise<boolean> =>
  canChange(automation, () => localRoutine(registry, automation));

export const findAutomation = ({ registry }: AutomationAdmin, name: string): Automation => {
  const automation = registry.byName(name);
  if (automation) return automation;
  const problem = registry.problems().find((found) => found.automation === name);
  if (problem) throw new JouetError("usage", `${name} has a mistake: ${problemText(problem)}`);
  const [near] = nearest(
    name,
    registry.all().map((known) => known.name),
    1,
  );
  throw new JouetError("not_found", `no automation \`${name}\``, {
    hint: near ? `did you mean \`${near}\`?` : "`jouet automation list` shows them",
  });
};
