import { api } from "./trigger-kinds/api.ts";
import { at } from "./trigger-kinds/at.ts";
import { comment } from "./trigger-kinds/comment.ts";
import { cron } from "./trigger-kinds/cron.ts";
import { every } from "./trigger-kinds/every.ts";
import { github } from "./trigger-kinds/github.ts";
import { hook } from "./trigger-kinds/hook.ts";
import type { TriggerKind } from "./trigger-kinds/kind.ts";

/** Every kind of trigger, by the key that names it in a file. Parsing, flags, lists and firing all derive from this. */
const TABLE = { github, comment, api, every, cron, at, hook };

type KindName = keyof typeof TABLE;
export type Trigger = {
  [Name in KindName]: { kind: Name } & Parameters<(typeof TABLE)[Name]["describe"]>[0];
}[KindName];
export type TriggerOf<Name extends KindName> = Extract<Trigger, { kind: Name }>;

/** The table, for code that treats all kinds alike. Each must be given only its own triggers. */
export const TRIGGER_KINDS: ReadonlyMap<string, TriggerKind<object>> = new Map(Object.entries(TABLE));

export const kindOf = ({ kind }: Trigger): TriggerKind<object> => TABLE[kind];

export const describeTrigger = (trigger: Trigger): string => kindOf(trigger).describe(trigger);

export const triggersOf = <Name extends KindName>({ on }: { on: Trigger[] }, name: Name): TriggerOf<Name>[] =>
  on.filter((trigger): trigger is TriggerOf<Name> => trigger.kind === name);

export const polledTriggers = (automation: { on: Trigger[] }): (TriggerOf<"github"> & { poll: number })[] =>
  triggersOf(automation, "github").flatMap(({ poll, ...trigger }) => (poll ? { ...trigger, poll } : []));
