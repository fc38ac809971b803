import { type AutomationAdmin, findAutomation, needsApproval } from "../../engine/admin/admin.ts";
import { addAutomation } from "../../engine/admin/define.ts";
import { type Automation, onlyRepoOf } from "../../engine/automation/automation.ts";
import { SILENT_LOG } from "../../engine/background/log.ts";
import { GitHubAccess } from "../../engine/github/access.ts";
import { RepoDirectory } from "../../engine/github/directory.ts";
import { readSettings } from "../../engine/settings/settings.ts";
import { holdForApproval } from "../../engine/store/approval.ts";
import { savedStates, stateKey } from "../../engine/store/state.ts";
import { JouetError } from "../../runtime/base/errors.ts";
import { readRegularFile } from "../../runtime/base/fs/regular-file.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { parseToml } from "../../runtime/base/text/toml.ts";
import { decodeText } from "../../runtime/base/text/words.ts";
import { MAX_STATE_BYTES } from "../../runtime/routine/state.ts";
import { AGENT_RUN } from "../../runtime/workspace/agent/recursion.ts";
import { routineName } from "./routine-schema.ts";
import type { ToolInput } from "./tool.ts";

export { withAutomationAdmin } from "../../engine/admin/admin.ts";
export { removeAutomation } from "../../engine/admin/define.ts";
export { listRuns } from "../../engine/admin/history.ts";
export { listAutomations } from "../../engine/admin/list.ts";
export { pauseAutomation, resumeAutomation } from "../../engine/admin/pause.ts";

/** An agent knows a plugin's routine by its tool's name. */
export const save = (
  admin: AutomationAdmin,
  name: string,
  definition: ToolInput,
  replaces = false,
): Promise<Outcome> => {
  const routine = typeof definition.routine === "string" ? routineName(definition.routine) : definition.routine;
  return addAutomation(admin, name, { ...definition, routine }, { replaces, byAgent: true });
};

/** An automation's keys as the file has them. */
const writtenKeys = (admin: AutomationAdmin, name: string): ToolInput => {
  const path = admin.registry.operatorPath;
  const { home } = findAutomation(admin, name);
  if (home) throw new JouetError("precondition", `${name} is defined in ${home.name}, and is changed there`);
  const { automation } = parseToml(decodeText(readRegularFile(path) ?? new Uint8Array()), path);
  return { ...(automation as Record<string, ToolInput> | undefined)?.[name] };
};

/** What a person gave to one routine, such as a secret, must not pass to another that an agent picks. */
export const update = (
  admin: AutomationAdmin,
  name: string,
  changes: ToolInput,
  allowed: string[],
): Promise<Outcome> => {
  const old = writtenKeys(admin, name);
  const reserved = Object.keys(old).find((key) => !allowed.includes(key));
  if (reserved === undefined) return save(admin, name, { ...old, ...changes }, true);
  throw new JouetError("precondition", `${name} sets \`${reserved}\`, so only a person can change it`, {
    hint: `it is in ${admin.registry.operatorPath}`,
  });
};

interface NewState {
  name: string;
  state: ToolInput;
  repo?: string | undefined;
  pr?: number | undefined;
}

/** State is stored under a repository's ID, which only GitHub knows. */
const repoIdFor = async (
  { sql, registry }: AutomationAdmin,
  automation: Automation,
  { repo = onlyRepoOf(automation), pr }: NewState,
  signal: AbortSignal,
): Promise<number | undefined> => {
  const { name, home, repo: own = [] } = automation;
  if (home) return home.id;
  if (repo === undefined && own.length === 0 && pr === undefined) return undefined;
  if (repo === undefined) throw new JouetError("usage", `${name} has a state for each repository; give \`repo\``);
  const access = new GitHubAccess({ settings: readSettings(registry.env), log: SILENT_LOG, clock: sql.clock, signal });
  return (await new RepoDirectory(access).locate(repo)).id;
};

/** State steers a routine as its arguments do, so setting it counts as a change. */
export const setState = async (admin: AutomationAdmin, given: NewState, signal: AbortSignal): Promise<Outcome> => {
  const { name, state, pr } = given;
  if (Buffer.byteLength(JSON.stringify(state)) > MAX_STATE_BYTES)
    throw new JouetError("usage", "the state is larger than 64 KiB as JSON");
  const automation = findAutomation(admin, name);
  const key = stateKey(automation.key, await repoIdFor(admin, automation, given, signal), pr);
  // A prompt's agent has no other way to leave a note for its next run, as a routine does with `joue.state`.
  const isOwn = automation.prompt !== undefined && admin.registry.env[AGENT_RUN] === automation.name;
  const isHeld = !isOwn && (await needsApproval(admin, automation));
  const previous = await admin.sql.write(async (query) => {
    const old = await savedStates.get(query, key);
    if (isHeld) await holdForApproval(query, automation);
    await savedStates.set(query, key, state);
    return old;
  });
  const held = isHeld ? `; it is paused until a person runs \`jouet automation resume ${name}\`` : "";
  return { exitCode: 0, json: { name, previous }, text: `set the state of ${name}${held}` };
};
