import { FREEZE_FLAGS, QUEUE_FLAGS, STATUS_FLAGS, UNFREEZE_FLAGS } from "../landing/queue/flags.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

export const QUEUE_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.queue_run",
    about: "Make one pass of the merge queue: test the labelled PRs in batches, and merge those that pass",
    capability: "github.write",
    effects: { kind: "once", reportedAs: "landing" },
    writes: "with --yes",
    flags: QUEUE_FLAGS,
    idle: ({ result }: { result?: string }) => result !== "dry_run",
    load: async () => (await import("../landing/queue/commands.ts")).runQueue,
  }),
  declareCommand({
    name: "jouet.queue_status",
    about: "Show the merge queue: each PR's place, what it waits for, and an estimate",
    ...readsWith("github.read"),
    flags: STATUS_FLAGS,
    load: async () => (await import("../landing/queue/commands.ts")).queueStatus,
  }),
  declareCommand({
    name: "jouet.queue_freeze",
    about: "Stop `joue queue` and `joue land` from merging",
    capability: "github.write",
    effects: { kind: "once" },
    writes: "at once",
    flags: FREEZE_FLAGS,
    load: async () => (await import("../landing/queue/freeze.ts")).freeze,
  }),
  declareCommand({
    name: "jouet.queue_unfreeze",
    about: "Let `joue queue` and `joue land` merge again",
    capability: "github.write",
    effects: { kind: "once" },
    writes: "at once",
    flags: UNFREEZE_FLAGS,
    load: async () => (await import("../landing/queue/freeze.ts")).unfreeze,
  }),
];
