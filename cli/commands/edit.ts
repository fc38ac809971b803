import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { EXIT, JouetError } from "../../runtime/base/errors.ts";
import { followLinks } from "../../runtime/base/fs/paths.ts";
import type { Outcome } from "../../runtime/base/host.ts";
import { isTerminal } from "../../runtime/base/process/streams.ts";
import { runEdit } from "../../runtime/workspace/edit/apply.ts";
import { sha256 } from "../../runtime/workspace/edit/bytes.ts";
import { readEntry } from "../../runtime/workspace/edit/disk.ts";
import type { Operation } from "../../runtime/workspace/edit/spec/operation.ts";
import { parseSpec } from "../../runtime/workspace/edit/spec/parse.ts";
import { editText } from "../../runtime/workspace/edit/text.ts";
import { cliHost } from "../host/host.ts";
import { readInputBytes } from "../program/terminal.ts";
import type { EditArgs, HashArgs, ReplaceArgs, RunArgs } from "./edit-commands.ts";

/** The path may hold an equals sign, and the hash cannot. */
const splitHash = (pair: string): [string, string] => {
  const at = pair.lastIndexOf("=");
  if (at < 1) throw new JouetError("usage", `--expect-hash takes PATH=SHA256, not \`${pair}\``);
  return [pair.slice(0, at), pair.slice(at + 1)];
};

const run = async (operations: Operation[], args: RunArgs): Promise<Outcome> => {
  const { dry_run: dryRun, diff, check, diag, revert_on_fail: revertOnFail } = args;
  if (check?.trim() === "") throw new JouetError("usage", "--check needs a command");
  if (revertOnFail && !check && !diag) throw new JouetError("usage", "--revert-on-fail needs --check or --diag");
  const hashes = args.expect_hash.map(splitHash);
  const { exitCode, report } = await runEdit(cliHost(), operations, {
    hashes,
    dryRun,
    diff,
    check,
    diag,
    revertOnFail,
  });
  return { exitCode, json: report, text: await editText(report) };
};

const readSpec = async (path: string | undefined): Promise<string> => {
  if (path === undefined && isTerminal(0)) {
    throw new JouetError("usage", "no spec was given", { hint: "pipe it in, or name its file with --spec" });
  }
  const bytes = await readInputBytes(path ?? "-");
  // Decoding would put replacement characters into the user's files.
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new JouetError("usage", "the spec is not UTF-8 text", { hint: "save it as UTF-8" });
  return bytes.toString();
};

/** `jouet edit`. */
export const edit = async (args: EditArgs): Promise<Outcome> =>
  run(await parseSpec(await readSpec(args.spec), args.format), args);

/** `jouet edit replace`. */
export const replace = (args: ReplaceArgs): Promise<Outcome> => {
  if (args.old.length !== args.new.length) throw new JouetError("usage", "each --old needs one --new");
  if (args.old.includes("")) throw new JouetError("usage", "--old cannot be empty");
  if (args.count === 0) throw new JouetError("usage", "--count must be 1 or more");
  const count = args.all ? "all" : (args.count ?? 1);
  // A file that is named twice, as by a glob that also finds a link to it, is edited once.
  const files = new Map<string, string>();
  for (const path of args.paths) {
    const real = followLinks(resolve(path));
    if (!files.has(real)) files.set(real, path);
  }
  const editsOf = (path: string): Operation[] =>
    args.old.map((old, at) => ({ kind: "replace", path, old, new: args.new[at] ?? "", count, wholeLines: false }));
  return run([...files.values()].flatMap(editsOf), args);
};

/** `jouet edit hash`. */
export const hash = ({ paths }: HashArgs): Outcome => {
  const files = paths.map((path) => {
    const entry = readEntry(followLinks(resolve(path)));
    if (entry === "missing") throw new JouetError("not_found", `no file ${path}`);
    if (entry === "other") throw new JouetError("usage", `${path} is not a regular file`);
    return { path, sha256: sha256(entry.bytes) };
  });
  return { exitCode: EXIT.ok, json: { files }, text: files.map((file) => `${file.sha256}  ${file.path}`).join("\n") };
};
