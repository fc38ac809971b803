import { plural } from "../../runtime/base/text/words.ts";
import type { HeldBack, HeldRun } from "../store/restore-hold-back.ts";

export interface RestorePlan extends HeldBack {
  /** Whether the store being replaced could say what was done after the backup. */
  knowsWhatFollowed: boolean;
  /** The names of automations. */
  paused: string[];
  skippedSchedules: string[];
}

interface Restore {
  restored: boolean;
  file: string;
  made_at: string | undefined;
  /** The file that has the store as it was before. */
  replaced: string | undefined;
}

export const restoreJson = (plan: RestorePlan): object => ({
  knows_what_followed: plan.knowsWhatFollowed,
  interrupted_runs: plan.interrupted,
  dropped_runs: plan.droppedRuns,
  dropped_deliveries: plan.droppedDeliveries,
  dropped_tokens: plan.droppedTokens,
  revived_tokens: plan.revivedTokens,
  distrusted_passes: plan.distrustedPasses,
  paused: plan.paused,
  skipped_schedules: plan.skippedSchedules,
});

const MOST_LISTED = 10;

/** A heading, its items and the way to go on; or nothing, if there are no items. */
const section = (heading: string, items: string[], advice: string): string[] => {
  if (items.length === 0) return [];
  const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more, which --json lists`] : [];
  return [[`${heading}:`, ...[...items.slice(0, MOST_LISTED), ...more].map((item) => `  ${item}`), advice].join("\n")];
};

const runLines = (runs: HeldRun[]): string[] => runs.map(({ id, automation }) => `${id}  ${automation}`);

const KNOWN =
  "The store being replaced knows what followed the backup, so its pauses, tokens, gates' results, waiting webhooks and place in each schedule and poll are kept.";
const UNKNOWN =
  "Nothing says what followed the backup. Webhooks and polled events from before the restore are not fetched again, though open PRs are looked at afresh. A webhook that failed while no service ran can be redelivered from the App's settings on GitHub.";

export const restoreText = (
  { restored, file, made_at, replaced }: Restore,
  plan: RestorePlan,
  isServed: boolean,
): string =>
  [
    `${restored ? "Restored" : "Would restore"} the store from ${file}${made_at ? `, made ${made_at.replace(":00.000", "")}` : ""}.`,
    plan.knowsWhatFollowed ? KNOWN : UNKNOWN,
    ...section(
      "Runs that are interrupted, since they may have gone on after the backup",
      runLines(plan.interrupted),
      "Look at GitHub before `jouet automation retry RUN`, which sends again any write that the run made after the backup.",
    ),
    ...section(
      "Runs that are dropped, since they began after the backup and have not ended",
      runLines(plan.droppedRuns),
      "`jouet automation run NAME` starts one afresh.",
    ),
    ...section(
      "Webhooks that are dropped, since their runs may have been made after the backup",
      plan.droppedDeliveries.map(({ guid, event }) => `${guid}  ${event}`),
      "If one was never acted on, use `jouet automation run NAME --pr PR`.",
    ),
    ...section(
      "Schedules whose slots before the restore are skipped, since they may have fired",
      plan.skippedSchedules,
      "`jouet automation run NAME` makes up for one.",
    ),
    ...section(
      "Automations that are paused, since someone may have paused them after the backup",
      plan.paused,
      "Run `jouet automation resume NAME` before the service starts, or restore with --no-pause.",
    ),
    ...section(
      "Tokens that are dropped, since they may have been revoked",
      plan.droppedTokens,
      "`jouet automation token generate NAME` makes a new one, and restoring with --revive-tokens keeps them.",
    ),
    ...section(
      "Tokens that work again, even if they were revoked or replaced after the backup",
      plan.revivedTokens,
      "`jouet automation token revoke NAME` ends one.",
    ),
    ...(plan.distrustedPasses > 0
      ? [
          `Gates may have failed since they passed, which puts ${plural(plan.distrustedPasses, "result")} in doubt. A \`pr.changed\` gate runs again by itself; any other holds the merge until \`jouet automation run NAME --pr PR\`.`,
        ]
      : []),
    "`joue.state` and the history go back to the backup, so a routine that notes its writes in its state may repeat one. Every dashboard session ends.",
    ...(replaced ? [`The store as it was is in ${replaced}. Delete that when you no longer need it.`] : []),
    ...(restored ? [] : [`Nothing was changed. ${isServed ? "Stop every service, and add" : "Add"} --yes to restore.`]),
  ].join("\n\n");
