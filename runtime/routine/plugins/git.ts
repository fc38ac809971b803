import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { JouetError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { capture, complaintOf } from "../../base/process/capture.ts";
import { stripControls } from "../../base/text/words.ts";
import { collect, type PluginEntry, type PluginFiles } from "./contents.ts";

export type GitFetchHost = Pick<Host, "env" | "signal">;

type Git = (failure: string, args: string[], input?: string) => Promise<Buffer>;

/** Inside a git hook these point at the user's own repository. */
const OWN_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))$/;
const KINDS: Record<string, PluginEntry["kind"]> = { "040000": "folder", "120000": "symlink", "160000": "submodule" };

const gitIn = (cwd: string, { env: given, signal }: GitFetchHost): Git => {
  const env = {
    ...Object.fromEntries(Object.entries(given).filter(([name]) => !OWN_REPOSITORY.test(name))),
    GIT_ALLOW_PROTOCOL: "https:http:ssh:file",
    GIT_TERMINAL_PROMPT: "0",
    GCM_INTERACTIVE: "never",
  };
  return async (failure, args, input = "") => {
    const chunks: Buffer[] = [];
    const launch = { cwd, env, signal, input, consume: (chunk: Buffer) => void chunks.push(chunk) };
    const result = await capture("git", ["-c", "core.hooksPath=/dev/null", ...args], launch);
    if (result.exitCode === 0) return Buffer.concat(chunks);
    // The user's `insteadOf` may have put credentials in the address.
    const complaint = stripControls(complaintOf(result)).replace(/\/\/[^/\s]*@/g, "//");
    throw new JouetError("remote", `${failure}: ${complaint.replace(/^(fatal|error): /, "")}`);
  };
};

const entriesIn = (listing: Buffer): PluginEntry[] =>
  [...listing.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)].map(
    ([, mode = "", id = "", size, name = ""]) => ({ name, id, kind: KINDS[mode] ?? "file", size: Number(size) }),
  );

/** `cat-file --batch` prints a line that ends in the size, that many bytes, and a newline. */
const blobsIn = (batch: Buffer): Buffer[] => {
  const blobs: Buffer[] = [];
  for (let at = 0; at < batch.length; ) {
    const start = batch.indexOf("\n", at) + 1;
    const end = start + Number(batch.toString("latin1", at, start).split(" ")[2]);
    blobs.push(batch.subarray(start, end));
    at = end + 1;
  }
  return blobs;
};

/** Nothing is checked out, so no filter or line-end setting can run or change a byte. */
export const readCommit = async (
  fetcher: GitFetchHost,
  { git: url, rev, dir = "" }: { git: string; rev: string; dir?: string | undefined },
): Promise<{ files: PluginFiles; commit: string }> => {
  const folder = mkdtempSync(join(tmpdir(), "jouet-plugin-"));
  const git = gitIn(folder, fetcher);
  const inClone: Git = (failure, args, input) => git(failure, ["--git-dir=clone", ...args], input);
  try {
    await git(`cannot fetch ${url}`, ["clone", "--quiet", "--bare", "--no-local", "--template=", "--", url, "clone"]);
    const verify = ["rev-parse", "--verify", "--end-of-options", `${rev}^{commit}`];
    const commit = (await inClone(`${url} has no commit \`${rev}\``, verify)).toString().trim();
    const place = `${dir && `${dir} of `}${url} at ${commit.slice(0, 12)}`;
    const unread = `cannot read ${place}`;
    const files = await collect({
      place,
      list: async (path) => {
        const tree = `${commit}:${posix.join("/", dir, path).slice(1)}`;
        return entriesIn(await inClone(unread, ["ls-tree", "-z", "--long", tree]));
      },
      read: async (ids) => blobsIn(await inClone(unread, ["cat-file", "--batch"], `${ids.join("\n")}\n`)),
    });
    return { files, commit };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};
