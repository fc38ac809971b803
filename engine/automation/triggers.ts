import { emitterEventNames } from "@octokit/webhooks";
import * as z from "zod/mini";
import { nearest } from "../../runtime/base/text/nearest.ts";
import { PR_CHANGED } from "../github/webhook-payload.ts";
import { CronPattern, Instant, interval, Names, readAs, Zone } from "./trigger-kinds/values.ts";
export const POLLED = [PR_CHANGED, "pull_request.opened", "pull_request.closed", "issues.opened", "push"];

const EVENTS: readonly string[] = [PR_CHANGED, ...emitterEventNames];

/** GitHub adds events, so an unknown one is only refused where it looks like a slip. */
const EventName = readAs((value) => {
  const name = String(value).trim().toLowerCase();
  const [near] = EVENTS.includes(name) ? [] : nearest(name, EVENTS, 1);
  if (near || !/^[a-z_\d]+(\.[a-z_\d]+)?$/.test(name))
    throw new Error(`no event \`${value}\`${near ? `; did you mean \`${near}\`?` : ""}`);
  return name;
});

const FILTERS = {
  labels: z.optional(Names),
  branches: z.optional(Names),
  authors: z.optional(Names),
  merged: z.optional(z.boolean()),
  draft: z.optional(z.boolean()),
};

export const TRIGGERS = {
  github: z.strictObject({ github: EventName, poll: z.optional(interval(1)), ...FILTERS }).check(
    z.refine(({ github, poll }) => !poll || POLLED.includes(github), {
      path: ["poll"],
      error: `only these can be polled: ${POLLED.join(", ")}`,
    }),
  ),
  comment: z.strictObject({ comment: z.string().check(z.trim(), z.minLength(1)), ...FILTERS }),
  api: z.strictObject({
    api: z.literal(true),
    allow_args: z.optional(z.union([z.boolean(), Names], "expected true or a list of names")),
  }),
  every: z.strictObject({ every: interval(30) }),
  cron: z.strictObject({ cron: CronPattern, timezone: z.optional(Zone) }),
  at: z.strictObject({ at: Instant }),
  hook: z.strictObject({
    hook: z.enum(["session_start", "agent_end", "session_shutdown"]),
    once: z.optional(z.enum(["daily", "per_session"])),
  }),
};

export type TriggerKind = keyof typeof TRIGGERS;
export type Trigger = { [Kind in TriggerKind]: { kind: Kind } & z.infer<(typeof TRIGGERS)[Kind]> }[TriggerKind];
export type TriggerOf<Kind extends TriggerKind> = Extract<Trigger, { kind: Kind }>;
/** In an agent's session. */
export type SessionMoment = TriggerOf<"hook">["hook"];

export const triggersOf = <Kind extends TriggerKind>({ on }: { on: Trigger[] }, kind: Kind): TriggerOf<Kind>[] =>
  on.filter((trigger): trigger is TriggerOf<Kind> => trigger.kind === kind);

export const polledTriggers = (automation: { on: Trigger[] }): (TriggerOf<"github"> & { poll: number })[] =>
  triggersOf(automation, "github").flatMap(({ poll, ...trigger }) => (poll ? { ...trigger, poll } : []));
