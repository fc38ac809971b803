import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { findDirectories } from "../../runtime/base/directories.ts";
import { writePrivateFile } from "../../runtime/base/fs/private-file.ts";
import { readRegularFile } from "../../runtime/base/fs/regular-file.ts";
import { shortDigest } from "../../runtime/base/text/digest.ts";
import { parseObject } from "../../runtime/workspace/ledger/lines.ts";

/** What uninstalling needs to restore a settings file exactly. It holds none of the settings. */
const Receipt = z.object({
  /** The white space that was all the file held, or null if there was no file. */
  blank: z.optional(z.nullable(z.string())),
  /** How many folders above the file were made for it. */
  madeDirectories: z.optional(z.number()),
  /** A digest of the skill as setup wrote it. */
  written: z.optional(z.string()),
  empties: z.record(z.string(), z.string()),
});

export type Receipt = z.infer<typeof Receipt>;

const pathFor = (file: string): string | undefined => {
  const { state } = findDirectories(process.env);
  return state && join(state, "setup", `${shortDigest(file)}.json`);
};

export const readReceipt = (file: string): Receipt | undefined => {
  const path = pathFor(file);
  return path ? Receipt.safeParse(parseObject(readRegularFile(path)?.toString() ?? "")).data : undefined;
};

export const keepReceipt = async (file: string, receipt: Receipt | undefined): Promise<void> => {
  const path = pathFor(file);
  if (path && receipt) await writePrivateFile(path, JSON.stringify(receipt));
  else if (path) rmSync(path, { force: true });
};
