import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, watch } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { openAnywhere } from "../../runtime/workspace/edit/disk.ts";
import { planEdit } from "../../runtime/workspace/edit/plan.ts";
import { rewriteFile } from "../../runtime/workspace/edit/rewrite.ts";
import { parseSpec } from "../../runtime/workspace/edit/spec/parse.ts";
import { Transaction } from "../../runtime/workspace/edit/write.ts";
import { ROOT, routine, scratch, start, write } from "../support/cli.ts";
import { block, patch, project, snapshot } from "./setup.ts";

/** Called before each change that this process makes to the disk. */
const disk = vi.hoisted(() => ({ onChange: undefined }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const watched = (name) => [
    name,
    (...args) => {
      disk.onChange?.();
      return fs[name](...args);
    },
  ];
  return {
    ...fs,
    ...Object.fromEntries(["writeFileSync", "renameSync", "mkdirSync", "chmodSync", "rmSync"].map(watched)),
  };
});

const KINDS = {
  edit: (name) => [`*** Update File: ${name}`, "-old", "+new"],
  move: (name) => [`*** Update File: ${name}`, `*** Move to: moved/deep/${name}`],
  delete: (name) => [`*** Delete File: ${name}`],
  create: (name) => [`*** Add File: made/${name}/new`, "+new"],
};

const planIn = async (folder, spec) => planEdit(await parseSpec(spec), [], openAnywhere(folder));

test.each(["fails", "is interrupted"])("an edit that %s at any step leaves everything as it was", async (trouble) => {
  onTestFinished(() => {
    disk.onChange = undefined;
  });
  const file = fc.tuple(fc.constantFrom(...Object.keys(KINDS)), fc.constantFrom(0o644, 0o755, 0o400));
  const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 5 }), async (files) => {
    const folder = scratch();
    for (const [at, [, mode]] of files.entries()) chmodSync(write(join(folder, `f${at}`), `old\n${at}\n`), mode);
    const before = snapshot(folder);
    const { changes } = await planIn(folder, patch(...files.flatMap(([kind], at) => KINDS[kind](`f${at}`))));
    for (let step = 0; ; step++) {
      const stop = new AbortController();
      let [left, atAbort] = [step, before];
      disk.onChange = () => {
        if (left-- !== 0) return;
        if (trouble === "fails") throw new Error("ENOSPC: no space left on device");
        setImmediate(() => {
          stop.abort(new Error("interrupted"));
          atAbort = snapshot(folder);
        });
      };
      const transaction = new Transaction(changes);
      const error = await transaction.commit(stop.signal).catch((thrown) => thrown);
      disk.onChange = undefined;
      if (left >= 0) {
        expect([error, step > 0]).toEqual([undefined, true]);
        expect(snapshot(folder)).not.toEqual(before);
        transaction.revert();
      } else expect(error.message).toMatch(/no space left|interrupted/);
      expect([snapshot(folder), atAbort]).toEqual([before, before]);
      if (left >= 0) return;
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 20 });
});

test.each([
  ["is saved again", (folder) => write(join(folder, "dir/b"), "theirs\n")],
  ["is made executable", (folder) => chmodSync(join(folder, "dir/b"), 0o755)],
  ["appears where one is to be created", (folder) => write(join(folder, "c"), "theirs\n")],
  [
    "has its directory replaced by a link",
    (folder) => {
      renameSync(join(folder, "dir"), join(folder, "elsewhere"));
      symlinkSync("elsewhere", join(folder, "dir"));
    },
  ],
])("a file that %s between plan and write fails the edit", async (_, meddle) => {
  const folder = scratch();
  for (const name of ["a", "dir/b"]) write(join(folder, name), "old\n");
  const { changes } = await planIn(
    folder,
    block("a", "old", "new") + block("dir/b", "old", "new") + block("c", "", "new"),
  );
  meddle(folder);
  const theirs = snapshot(folder);
  await expect(new Transaction(changes).commit(new AbortController().signal)).rejects.toMatchObject({
    code: "precondition",
  });
  expect(snapshot(folder)).toEqual(theirs);
});

const MIXED = patch(...Object.entries(KINDS).flatMap(([name, lines]) => lines(name)));
const mixedProject = async () => {
  const me = await project({ edit: "old\n", move: "old\n", delete: "old\n" });
  chmodSync(me.at("delete"), 0o700);
  return { ...me, before: me.snapshot() };
};

const inShell = (me, setting, input) =>
  start("sh", ["-c", `${setting}; exec "$@"`, "sh", process.execPath, join(ROOT, "dist/jouet.cjs"), "edit"], {
    cwd: me.cwd,
    env: me.env,
    input,
  });

test("a file too large for the disk's limit leaves the others as they were", async () => {
  const me = await mixedProject();
  const { code, stderr } = await inShell(
    me,
    "ulimit -f 8",
    block("edit", "old", "new") + block("d/big", "", "x".repeat(1e5)),
  );
  expect([code, stderr, me.snapshot()]).toEqual([
    1,
    expect.stringContaining("cannot write d/big, so the edit was not made"),
    me.before,
  ]);
});

test("created files and directories get the umask's mode, and edited ones keep theirs", async () => {
  const me = await mixedProject();
  await inShell(me, "umask 027", block("edit", "old", "new") + block("d/new", "", "x"));
  expect(me.snapshot()).toMatchObject({
    edit: { mode: me.before.edit.mode, holds: "new\n" },
    d: { mode: 0o40750, holds: { new: { mode: 0o100640 } } },
  });
});

test.each([
  ["jouet edit", "SIGINT"],
  ["a routine", "SIGTERM"],
])("%s that gets %s again and again while it writes leaves everything as it was", async (door, signal) => {
  const names = Array.from({ length: 1500 }, (_, at) => `f${at}`);
  const me = await project(Object.fromEntries(names.map((name) => [name, "old\n"])));
  const spec = names.map((name) => block(name, "old", "new")).join("");
  me.save("mine", routine(`edit.apply([[${spec}]])`, { capabilities: "fs.write" }));
  const before = me.snapshot();
  const running = door === "a routine" ? me.joue("mine", "--yes") : me.edit(spec);
  const watcher = watch(me.cwd, (_, name) => name.startsWith("f") && running.child.kill(signal));
  const { code } = await running.finally(() => watcher.close());
  // A last signal may end the process once it has put everything back.
  expect([130, signal]).toContain(code);
  expect(me.snapshot()).toEqual(before);
});

test("Ctrl-C during --check undoes the edit", async () => {
  const me = await mixedProject();
  const running = me.edit(MIXED, "--check", 'touch "$HOME/started"; sleep 30');
  await vi.waitUntil(() => existsSync(join(me.home, "started")), { timeout: 20_000 });
  running.child.kill("SIGINT");
  expect([(await running).code, me.snapshot()]).toEqual([130, me.before]);
});

test("a failed --check keeps the edit and shows the end of its output", async () => {
  const me = await project({ "sub/a": "old\n" });
  const { code, json } = await me.edit(block("a", "old", "new"), "--json", "--check", "seq 40; cat a; exit 7", {
    cwd: me.at("sub"),
  });
  expect([code, json.applied, me.read("sub/a")]).toEqual([1, true, "new\n"]);
  expect(json.check).toMatchObject({
    exit_code: 7,
    output: expect.stringMatching(/^12\n.*40\nnew$/s),
    output_truncated: true,
  });
  expect(existsSync(json.check.log_path)).toBe(true);
});

test("--revert-on-fail restores bytes and modes, and removes new directories", async () => {
  const me = await mixedProject();
  const { code, json } = await me.edit(MIXED, "--json", "--revert-on-fail", "--check", "touch edit; kill $$");
  expect([code, json.applied, json.files_written, me.snapshot()]).toEqual([1, undefined, 0, me.before]);
  expect([json.check.exit_code, json.check.reverted]).toEqual([undefined, true]);
  expect(json.files.map(({ status }) => status)).toEqual(Array(4).fill("reverted"));
  expect((await me.edit(MIXED, "--revert-on-fail", "--check", "grep -q new edit")).stdout).toContain("check passed");
  expect(me.read("edit")).toBe("new\n");
});

test("a file that cannot be put back is named, and the others are restored", async () => {
  const me = await mixedProject();
  const { code, stdout } = await me.edit(MIXED, "--revert-on-fail", "--check", "mkdir delete; false");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/delete was not put back: .*\n.*except for 1 file\n$/)]);
  expect({ ...me.snapshot(), delete: me.before.delete }).toEqual(me.before);
});

test("a check that cannot start undoes the edit", async () => {
  const me = await mixedProject();
  mkdirSync(join(me.home, "empty"));
  const { code, stderr } = await me.edit(MIXED, "--check", "true", { env: { PATH: join(me.home, "empty") } });
  expect([code, stderr, me.snapshot()]).toEqual([1, expect.stringContaining("`sh` was not found"), me.before]);
});

const textAt = (path) => path && readFileSync(path, "utf8");
const fileHolding = (holds) => expect.objectContaining({ holds });

test.each([
  ["saves an edited file", "echo mine >> edit", "edit", { edit: fileHolding("new\nmine\n") }, "old\n"],
  ["removes an edited file", "rm edit", "edit", { edit: undefined }, "old\n"],
  ["puts a link in its place", "ln -sf delete edit", "edit", { edit: { link: "delete" } }, "old\n"],
  ["makes a deleted file again", "echo mine > delete", "delete", { delete: fileHolding("mine\n") }, "old\n"],
  ["saves at a moved file's old path", "echo mine > move", "move", { move: fileHolding("mine\n") }, "old\n"],
  [
    "saves a moved file",
    "echo mine > moved/deep/move",
    "moved/deep/move",
    { moved: fileHolding({ deep: fileHolding({ move: fileHolding("mine\n") }) }) },
    undefined,
  ],
  [
    "saves a created file",
    "echo mine > made/create/new",
    "made/create/new",
    { made: fileHolding({ create: fileHolding({ new: fileHolding("mine\n") }) }) },
    undefined,
  ],
])("when someone %s during the check, that stays and the rest is undone", async (_, act, path, theirs, original) => {
  const me = await mixedProject();
  const { code, json } = await me.edit(MIXED, "--json", "--revert-on-fail", "--check", `${act}; false`);
  expect([code, me.snapshot()]).toEqual([1, { ...me.before, ...theirs }]);
  expect(json.left.map((file) => [file.path, textAt(file.original)])).toEqual([[path, original]]);
  expect(json.files.map(({ status }) => status).sort()).toEqual(["left", "reverted", "reverted", "reverted"]);
  expect(json.check.reverted).toBeUndefined();
});

test("a mode that someone set during the check stays, and a file that they put back needs no undoing", async () => {
  const me = await mixedProject();
  const check = "chmod 751 edit; cp moved/deep/move move; false";
  const { json } = await me.edit(MIXED, "--json", "--revert-on-fail", "--check", check);
  expect([json.left, me.snapshot()]).toEqual([undefined, { ...me.before, edit: { mode: 0o100751, holds: "old\n" } }]);
});

test("Ctrl-C leaves a file that was saved meanwhile, and says where its original is", async () => {
  const me = await mixedProject();
  const running = me.edit(MIXED, "--json", "--check", 'echo mine >> edit; touch "$HOME/started"; sleep 30');
  await vi.waitUntil(() => existsSync(join(me.home, "started")), { timeout: 20_000 });
  running.child.kill("SIGINT");
  const { code, json } = await running;
  expect([code, me.snapshot()]).toEqual([130, { ...me.before, edit: fileHolding("new\nmine\n") }]);
  expect([textAt(json.left[0].original), json.error.message]).toEqual([
    "old\n",
    expect.stringContaining(json.left[0].original),
  ]);
});

test("the rollback after a failed write leaves a file that was saved meanwhile", async () => {
  const folder = scratch();
  const [a, b, c] = ["a", "b", "c"].map((name) => write(join(folder, name), "old\n"));
  const { changes } = await planIn(folder, ["a", "b", "c"].map((name) => block(name, "old", "new")).join(""));
  disk.onChange = () => {
    if (textAt(b) === "old\n") return;
    disk.onChange = undefined;
    write(a, "mine\n");
    throw new Error("EIO");
  };
  const transaction = new Transaction(changes, { HOME: scratch() });
  const error = await transaction.commit(new AbortController().signal).catch((thrown) => thrown);
  expect([a, b, c, error.details.left[0].original].map(textAt)).toEqual(["mine\n", "old\n", "old\n", "old\n"]);
  expect(error.message).toMatch(/^cannot write c.*EIO\na was not put back/);
});

test("a settings file that is saved while its new text is being written is left", () => {
  const folder = scratch();
  const path = write(join(folder, "a"), "old");
  disk.onChange = () => {
    disk.onChange = undefined;
    write(path, "mine");
  };
  expect(() => rewriteFile(path, { before: "old", after: "new" })).toThrow("changed after it was read");
  expect(snapshot(folder)).toEqual({ a: fileHolding("mine") });
});
