import type { Facts } from "./inspect.ts";
import type { Stage } from "./stage.ts";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** What was seen, by name. It holds no ID, SHA or time, so that two GitHubs can agree. */
export type Observations = Record<string, Json>;

/** Each thing that a situation may need, in the words of the report, and whether it is there. */
const NEEDS = {
  "a plan with rules": ({ hasRules }) => hasRules,
  "a private repository on the free plan": ({ hasRules }) => !hasRules,
  "a private repository": ({ isPrivate }) => isPrivate,
  "a public repository": ({ isPrivate }) => !isPrivate,
  "an organisation's repository": ({ ownedByOrganization }) => ownedByOrganization,
  "JOUET_LIVE_SECOND_TOKEN, of a writer who is no admin": ({ second }) => second?.role === "write",
  JOUET_LIVE_FORK: ({ fork }) => fork !== undefined,
  JOUET_LIVE_APP_ID: ({ app }) => app !== undefined,
  "an App whose webhook gets pull_request": ({ app }) => app?.events.includes("pull_request") === true,
  JOUET_LIVE_REQUIRED_WORKFLOW: ({ requiredWorkflow }) => requiredWorkflow !== undefined,
  "a default branch that requires no workflow": ({ requiredWorkflow }) => requiredWorkflow === undefined,
} satisfies Record<string, (facts: Facts) => boolean>;

export interface Situation {
  name: string;
  question: string;
  needs?: (keyof typeof NEEDS)[];
  /** What the product promises here. It must hold even where GitHub and the simulator agree. */
  promised?: Observations;
  observe(stage: Stage): Promise<Observations>;
}

export const unmetNeeds = ({ needs = [] }: Situation, facts: Facts): string[] =>
  needs.filter((need) => !NEEDS[need](facts));
