import type { Host } from "../../base/host.ts";
import { compareFiles } from "./read-only.ts";

/** @luau GitChangedFile */
interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed" | "copied" | "untracked" | "conflicted";
  staged: boolean;
  unstaged: boolean;
  from?: string;
}

/** @luau */
interface GitState {
  head?: string;
  branch?: string;
  upstream?: string;
  ahead?: number;
  behind?: number;
  detached: boolean;
  dirty: boolean;
  changed: number;
  untracked: number;
  conflicted: number;
  files: ChangedFile[];
}

/** How many fields come before the path, by the kind of record in `--porcelain=v2`. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };
/** The first letter found, in the index or in the work tree, names the change. */
const LETTERS = [
  ["D", "deleted"],
  ["R", "renamed"],
  ["C", "copied"],
  ["A", "added"],
] as const;

const parseFile = (record: string): ChangedFile => {
  const fields = record.split(" ");
  const [kind = "", letters = ""] = fields;
  const path = fields.slice(FIELDS_BEFORE_PATH[kind]).join(" ");
  if (kind === "?") return { path, status: "untracked", staged: false, unstaged: true };
  if (kind === "u") return { path, status: "conflicted", staged: false, unstaged: true };
  const status = LETTERS.find(([letter]) => letters.includes(letter))?.[1] ?? "modified";
  return { path, status, staged: letters[0] !== ".", unstaged: letters[1] !== "." };
};

const parseStatus = (text: string): GitState => {
  const headers = new Map<string, string>();
  const files: ChangedFile[] = [];
  const records = text.split("\0").slice(0, -1).values();
  for (const record of records) {
    const [, name, value = ""] = record.match(/^# (\S+) (.*)/s) ?? [];
    if (name) headers.set(name, value);
    // The old name of a renamed file is the next record.
    else if (record.startsWith("2 ")) files.push({ ...parseFile(record), from: records.next().value });
    else files.push(parseFile(record));
  }

  const [oid, branch, upstream] = ["oid", "head", "upstream"].map((name) => headers.get(`branch.${name}`));
  const [, ahead, behind] = headers.get("branch.ab")?.match(/^\+(\d+) -(\d+)$/) ?? [];
  const count = (wanted: ChangedFile["status"]): number => files.filter(({ status }) => status === wanted).length;
  const detached = branch === "(detached)";
  return {
    ...(oid !== "(initial)" && { head: oid?.slice(0, 12) }),
    ...(!detached && { branch }),
    ...(upstream && { upstream }),
    ...(ahead && { ahead: Number(ahead), behind: Number(behind) }),
    detached,
    dirty: files.length > 0,
    changed: files.length - count("untracked") - count("conflicted"),
    untracked: count("untracked"),
    conflicted: count("conflicted"),
    files,
  };
};

export const state = async (_args: unknown, host: Host): Promise<GitState> =>
  parseStatus(await compareFiles(host, "status", ["--porcelain=v2", "--branch", "-z"]));
