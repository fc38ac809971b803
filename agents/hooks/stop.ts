import { existsSync } from "node:fs";
import { hasHkConfig } from "../../runtime/workspace/diag/check/hk/config.ts";
import type { Ledger } from "../../runtime/workspace/ledger/ledger.ts";
import { readTree } from "../../runtime/workspace/ledger/tree.ts";
import { hasPassedHk, type Objection, objectionsTo, type Standing } from "../../runtime/workspace/ledger/verify.ts";
import type { Call, Reply } from "./call.ts";
import { reach } from "./lifecycle.ts";

const MOST_REASONS_PER_TREE = 5;
const MOST_TREES = 8;

/** The work trees that the session ran something in, by their roots. */
const readStandings = async (ledger: Ledger): Promise<Map<string, Standing>> => {
  const all = ledger.settings.verify ? ledger.notes("run") : [];
  const roots = [...new Set(all.map(({ root }) => root).reverse())].filter(existsSync).slice(0, MOST_TREES);
  const read = async (root: string): Promise<[string, Standing]> => [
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

const newObjections = ({ ledger, workTree }: Call, standings: Map<string, Standing>): Objection[] => {
  const raised = new Set(ledger.notes("raised").flatMap(({ causes }) => causes));
  return [...standings].flatMap(([root, standing]) =>
    objectionsTo(standing)
      .filter(({ cause }) => !raised.has(cause))
      .slice(0, MOST_REASONS_PER_TREE)
      .map(({ cause, reason }) => ({ cause, reason: root === workTree.root ? reason : `In ${root}: ${reason}` })),
  );
};

/** hk's hook is the user's own, so it runs even when jouet's hooks are turned off. */
const askHk = async (call: Call, standing: Standing | undefined): Promise<string | undefined> =>
  call.words.includes("--hk") && !(standing && hasPassedHk(standing))
    ? (await import("./hk-stop.ts")).runHkStop(call)
    : undefined;

const gate = async (call: Call): Promise<{ objections: Objection[]; fromHk: string | undefined }> => {
  const standings = await readStandings(call.ledger);
  return { objections: newObjections(call, standings), fromHk: await askHk(call, standings.get(call.workTree.root)) };
};

export const stop = async (call: Call): Promise<Reply> => {
  const { ledger, workTree, payload } = call;
  const { objections, fromHk } = payload.wasBlocked ? { objections: [], fromHk: undefined } : await gate(call);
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
  if (block.length === 0) await reach(call, "agent_end");
  return { block };
};
