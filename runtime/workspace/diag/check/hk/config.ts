import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Env, Host } from "../../../../base/host.ts";

const CONFIGS = ["hk.local.pkl", ".config/hk.local.pkl", "hk.pkl", ".config/hk.pkl"];

export const hkProgram = (env: Env): string => env.JOUET_HK || "hk";

export const findHkConfig = (root: string, env: Env): string | undefined =>
  (env.HK_FILE ? [env.HK_FILE] : CONFIGS).map((name) => resolve(root, name)).find(existsSync);

export const hasHkConfig = ({ workTree, env }: Pick<Host, "workTree" | "env">): boolean =>
  workTree !== undefined && findHkConfig(workTree.root, env) !== undefined;
