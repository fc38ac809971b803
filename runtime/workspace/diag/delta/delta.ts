import { JouetError } from "../../../base/errors.ts";
import type { Host } from "../../../base/host.ts";
import { workTreeOf } from "../../../base/host.ts";
import { checkFiles } from "../check/check.ts";
import { checkDeletion } from "../deleted/lazy.ts";
import { type FileSelection, selectedAmong, selectFiles } from "../model/files.ts";
import { bareFailures, type CheckResult, type Finding, isComplete, withoutAnchor } from "../model/findings.ts";
import { changesSince, filesOf, headOf, mergeBaseWith, pathsOf } from "./changes.ts";
import { compareChecks } from "./compare.ts";
import type { TreeSnapshot } from "./copy.ts";
import { CheckHistory, type EarlierCheck } from "./history.ts";
import { type BaselineComparison, type Baselines, compareWithBaselines } from "./merge.ts";

export type Delta = BaselineComparison &
  Pick<CheckResult, "source" | "files" | "unchecked" | "steps" | "log_path" | "duration_ms">;

interface Past extends TreeSnapshot {
  /** Whether the commit has this file, under its name or an earlier one. */
  has(file: string): boolean;
}

const pastAt = async (host: Host, commit: string): Promise<Past> => {
  const [changes, files] = await Promise.all([changesSince(host, commit), filesOf(host, commit)]);
  const submodules = [...files].filter((name) => name.endsWith("/"));
  return { commit, changes, submodules, has: (file) => files.has(changes.origins.get(file) ?? file) };
};

const uncompared = (now: CheckResult, incomplete: CheckResult): BaselineComparison => ({
  ...compareChecks(incomplete, now),
  no_baseline: [],
  unknown: now.findings.map(withoutAnchor),
});

const checkPast = async (host: Host, past: Past, files: string[]): Promise<CheckResult> => {
  const check = await (await import("./baseline.ts")).checkCommit(host, past, files);
  if (isComplete(check)) return check;
  const said = check.steps.find(({ excerpt }) => excerpt)?.excerpt;
  const reason = `${past.commit.slice(0, 10)} could not be checked: ${check.reason}${said ? `\n${said}` : ""}`;
  return { ...check, reason };
};

/** Of the files that were checked: those that are as the commit has them, and the hashes of the others. */
const sortOut = (now: CheckResult, past: Past | undefined): { unchanged: string[]; changed: Map<string, string> } => {
  const unchecked = new Set(now.unchecked);
  const isUnchanged = (file: string): boolean => Boolean(past?.has(file) && !past.changes.origins.has(file));
  const checked = [...now.hashes].filter(([file]) => !unchecked.has(file));
  return {
    unchanged: checked.map(([file]) => file).filter(isUnchanged),
    changed: new Map(checked.filter(([file]) => !isUnchanged(file))),
  };
};

const sinceLastCheck = async (
  host: Host,
  now: CheckResult,
  history: CheckHistory,
  past: Past | undefined,
  standIns: string[],
): Promise<BaselineComparison> => {
  const { unchanged, changed } = sortOut(now, past);
  const baselines: Baselines = history.baselines(changed);
  const unseen = [...changed.keys()].filter((file) => !baselines.has(file) && past?.has(file));
  // A step that fails without findings names no file, so the baseline must check the unchanged files too.
  if (changed.size > 0 && bareFailures(now.steps).length > 0) unseen.push(...unchanged);
  // A deletion may have broken these unchanged files, so their present findings are no baseline.
  unseen.push(...unchanged.filter((file) => standIns.includes(file)));
  for (const file of unchanged) baselines.set(file, now);
  if (past && unseen.length > 0) {
    const check = await checkPast(host, past, unseen);
    // With nothing found now, nothing is new whatever was there.
    if (!isComplete(check) && now.status === "findings") return uncompared(now, check);
    if (isComplete(check)) history.save(check, 0);
    for (const file of unseen) baselines.set(file, check);
  }
  return compareWithBaselines(baselines, now);
};

const sinceCommit = async (host: Host, now: CheckResult, past: Past): Promise<BaselineComparison> => {
  const old = now.files.filter(past.has);
  const check: CheckResult | undefined = old.length > 0 ? await checkPast(host, past, old) : undefined;
  if (check && !isComplete(check) && now.status === "findings") return uncompared(now, check);
  // A file that the commit lacks had no findings there.
  const before: EarlierCheck = check ?? { findings: [], steps: [] };
  return compareWithBaselines(new Map(now.files.map((file) => [file, before])), now);
};

/** What is new in the selected files: since their last check, else since HEAD, or since the merge base with `base`. */
export const findDelta = async (host: Host, selection: FileSelection, base: string | undefined): Promise<Delta> => {
  const { root } = workTreeOf(host);
  const startedAt = host.clock.now();
  const named = selection.files.length > 0;
  const head = await headOf(host);
  if (base !== undefined && !head) throw new JouetError("precondition", "--base needs a git repository with a commit");
  const commit = base === undefined ? head : await mergeBaseWith(host, base);
  const past = commit ? await pastAt(host, commit) : undefined;
  const atBase = base === undefined ? undefined : past;
  const { files, deleted } =
    atBase && !named ? selectedAmong(root, pathsOf(atBase.changes)) : await selectFiles(host, selection);
  const { standIns, brokenImports } = await checkDeletion(host, deleted);

  const now = await checkFiles(host, [...files, ...standIns], { named });
  const history = new CheckHistory(host, head);
  const compare = (): Promise<BaselineComparison> =>
    atBase ? sinceCommit(host, now, atBase) : sinceLastCheck(host, now, history, past, standIns);
  const judged = isComplete(now) ? await compare() : uncompared(now, now);
  if (isComplete(now)) history.save(now, host.clock.now());
  const { source, unchecked, steps, log_path } = now;
  const broken = await brokenImports();
  const duration_ms = Math.round(host.clock.now() - startedAt);
  return deltaWithBrokenImports(
    { ...judged, source, files: now.files, unchecked, steps, log_path, duration_ms },
    broken,
  );
};

/** They are new whatever was checked before, as the baseline had the deleted files. */
export const deltaWithBrokenImports = (delta: Delta, broken: Finding[]): Delta =>
  broken.length === 0
    ? delta
    : {
        ...delta,
        new: [...delta.new, ...broken],
        ...(isComplete(delta) && { status: "introduced", reason: undefined }),
      };
