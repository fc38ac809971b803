import { existsSync } from "node:fs";
import { findWorkTree } from "../../runtime/git/work-tree.ts";
import type { Ledger } from "../../runtime/ledger/ledger.ts";
import { readTree } from "../../runtime/ledger/tree.ts";
import type { Line } from "../../runtime/shell/commands.ts";
import { shortDigest } from "../../runtime/text/digest.ts";
import type { Call } from "./call.ts";

/** The same before a tool call and after it. */
export const startKey = ({ payload }: Call): string => payload.callId ?? shortDigest(payload.command ?? "");

export const rootAt = (directory: string | undefined): string | undefined =>
  directory !== undefined && existsSync(directory) ? findWorkTree(directory).root : undefined;

/** The code of the work tree that a line ends in. Only worth its cost where the session has run tests. */
export const codeUnderTest = async (ledger: Ledger, { invocations }: Line): Promise<string | undefined> => {
  const root = rootAt(invocations.at(-1)?.cwd);
  const isTested = ledger.notes("run").some((run) => run.root === root && run.kind === "test");
  return root && isTested ? (await readTree(ledger.host, root))?.code : undefined;
};
