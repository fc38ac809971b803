import { existsSync } from "node:fs";
import { hasHkConfig } from "../../runtime/workspace/diag/check/hk/config.ts";
import type { Ledger } from "../../runtime/workspace/ledger/ledger.ts";
import { readTree } from "../../runtime/workspace/ledger/tree.ts";
import {
  hasPassedHk,
  objectionsTo,
  type StopObjection,
  type WorkTreeRecord,
} from "../../runtime/workspace/ledger/verify.ts";
import type { HookCall, HookReply } from "./call.ts";
import { fireLifecycleHook } from "./lifecycle.ts";

const MOST_REASONS_PER_TREE = 5;
const MOST_TREES = 8;

/** The work trees that the session ran something in, by their roots. */
const readStandings = async (ledger: Ledger): Promise<Map<string, WorkTreeRecord>> => {
  const all = ledger.settings.verify ? ledger.notes("run") : [];
  const roots = [...new Set(all.map(({ root }) => root).reverse())].filter(existsSync).slice(0, MOST_TREES);
  const read = async (root: string): Promise<[string, WorkTreeRecord]> => [
    root,
    {
      runs: all.filter((run) => run.root === root),
      rewrites: ledger.notes("rewrite"),
      tree: await readTree(ledger.host, root),
      usesHk: hasHkConfig({ workTree: { root, cwd: root }, env: ledger.host.env }),
    },
  ];
  return new Map(await Promise.all(roots.map(read)));
};

const newObjections = ({ ledger, workTree }: HookCall, standings: Map<string, WorkTreeRecord>): StopObjection[] => {
  const raised = new Set(ledger.notes("raised").flatMap(({ causes }) => causes));
  return [...standings].flatMap(([root, standing]) =>
    objectionsTo(standing)
      .filter(({ cause }) => !raised.has(cause))
      .slice(0, MOST_REASONS_PER_TREE)
      .map(({ cause, reason }) => ({ cause, reason: root === workTree.root ? reason : `In ${root}: ${reason}` })),
  );
};

/** hk's hook is the user's own, so it runs even when jouet's hooks are turned off. */
const askHk = async (call: HookCall, standing: WorkTreeRecord | undefined): Promise<string | undefined> =>
  call.words.includes("--hk") && !(standing && hasPassedHk(standing))
    ? (await import("./hk-stop.ts")).runHkStop(call)
    : undefined;

const findObjections = async (call: HookCall): Promise<{ objections: StopObjection[]; fromHk: string | undefined }> => {
  const standings = await readStandings(call.ledger);
  return { objections: newObjections(call, standings), fromHk: await askHk(call, standings.get(call.workTree.root)) };
};

export const stop = async (call: HookCall): Promise<HookReply> => {
  const { ledger, workTree, payload } = call;
  const { objections, fromHk } = payload.wasBlocked
    ? { objections: [], fromHk: undefined }
    : await findObjections(call);
  const block: string[] = [];
  if (objections.length > 0) {
    ledger.note({ type: "raised", causes: objections.map(({ cause }) => cause) });
    block.push(`${objections.map(({ reason }) => reason).join("\n")} [jouet: verify]`);
  }
  if (fromHk) block.push(`${block.length > 0 ? "hk check: " : ""}${fromHk} [hk]`);
  ledger.add(workTree.root, {
    event: "stop",
    ...(block.length > 0 && { decisions: [{ rule: "verify", action: "block" }] }),
  });
  if (block.length === 0) await fireLifecycleHook(call, "agent_end");
  return { block };
};
