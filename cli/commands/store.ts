import { WRITE_FLAGS } from "../../runtime/usage/shared-params.ts";
import type { Command } from "../program/command.ts";

const backups = (): Promise<typeof import("../../engine/admin/backup.ts")> => import("../../engine/admin/backup.ts");

export const STORE_COMMANDS: Command[] = [
  {
    command: "store backup",
    about: "Copy the service's store to a private file, even while the service runs",
    args: { file: { type: "string", required: true, help: "The file to make; it must not exist" } },
    run: async ({ file }) => (await backups()).backUpStore({ ...process.env }, file as string),
  },
  {
    command: "store restore",
    about: "Replace the store with a backup, holding back whatever may have been done since",
    args: { file: { type: "string", required: true, help: "The backup" } },
    flags: {
      revive_tokens: { type: "switch", help: "Keep the backup's API tokens, though some may have been revoked since" },
      no_pause: { type: "switch", help: "Leave automations running, though some may have been paused since" },
      ...WRITE_FLAGS,
    },
    run: async ({ file, yes, dry_run, revive_tokens, no_pause }) =>
      (await backups()).restoreStore({ ...process.env }, file as string, {
        acts: yes === true && !dry_run,
        revivesTokens: revive_tokens === true,
        pauses: !no_pause,
      }),
  },
];
