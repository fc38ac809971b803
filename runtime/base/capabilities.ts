import { JouetError } from "./errors.ts";
import type { Host } from "./host.ts";

/** What a routine's header can declare. */
export const CAPABILITIES = [
  "github.read",
  "github.write",
  "git.read",
  "fs.read",
  "fs.write",
  "net",
  "ledger.read",
  "mise.read",
  "mise.run",
  "db.read",
  "agent",
] as const;

export type Capability = (typeof CAPABILITIES)[number];

/** A host, and who is calling a primitive on it. */
export interface CallerHost extends Host {
  /** The routine that is calling. Absent on a command line. */
  caller?: { name: string; capabilities: readonly Capability[] };
  /** The name of the automation that started the run. */
  automation?: string | undefined;
}

export const isCapability = (name: string): name is Capability => (CAPABILITIES as readonly string[]).includes(name);

/** Whether a routine with these capabilities gets `--yes` and `--dry-run`. */
export const canWrite = (capabilities: readonly Capability[]): boolean =>
  capabilities.some((capability) => capability === "agent" || capability.endsWith(".write"));

/** Stricter than `!canWrite`: a request to another host or a task can change things without `--yes`. */
export const onlyReads = (capabilities: readonly Capability[]): boolean =>
  capabilities.every((capability) => capability.endsWith(".read"));

/** A person at a command line needs no capability. `what` is the thing that needs it. */
export const assertCapability = ({ caller }: CallerHost, capability: Capability, what: string): void => {
  if (!caller || caller.capabilities.includes(capability)) return;
  throw new JouetError(
    "precondition",
    `${what} needs the \`${capability}\` capability, which ${caller.name} does not declare`,
    {
      hint: `add it to the header: \`--- capabilities: ${[...caller.capabilities, capability].join(", ")}\``,
    },
  );
};
