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
] as const;

export type Capability = (typeof CAPABILITIES)[number];

export const isCapability = (name: string): name is Capability => (CAPABILITIES as readonly string[]).includes(name);

/** Whether a routine with these capabilities gets `--yes` and `--dry-run`. */
export const canWrite = (capabilities: readonly Capability[]): boolean =>
  capabilities.some((capability) => capability.endsWith(".write"));
