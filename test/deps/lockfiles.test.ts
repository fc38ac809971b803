import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LOCKFILES } from "../../fixtures/registries/lockfiles.ts";
import { lockfileNames, readLockfile } from "../../runtime/workspace/deps/lockfiles/index.ts";
import { ECOSYSTEMS } from "../../runtime/workspace/deps/packages/ecosystem.ts";
import { ROOT, scratch, write } from "../support/cli.ts";

const read = (file, text) => {
  const root = scratch();
  write(join(root, file), text);
  return readLockfile(
    { root, cwd: root },
    ECOSYSTEMS.find((each) => lockfileNames(each).includes(file)),
  );
};
const listed = ({ packages }) => packages.map(({ name, version, source }) => `${name}@${version} ${source.kind}`);

test.each(Object.entries(LOCKFILES))("a lockfile of %s, also as Windows saves it", async (_, { file, text, holds }) => {
  expect(listed(await read(file, text))).toEqual(holds);
  expect(listed(await read(file, `\ufeff${text.replaceAll("\n", "\r\n")}`))).toEqual(holds);
});

test.each(Object.entries(LOCKFILES))(
  "a lockfile of %s with a merge conflict is refused by name",
  async (_, { file, text }) => {
    await expect(read(file, `<<<<<<< HEAD\n${text}`)).rejects.toMatchObject({
      code: "usage",
      message: expect.stringContaining(file),
    });
  },
);

test("this project's own lockfile", async () => {
  expect(listed(await readLockfile({ root: ROOT, cwd: join(ROOT, "test") }, "npm"))).toContain(
    "luau-web@1.4.0 registry",
  );
});

test("the nearest lockfile is read, and none above the root or linked from outside it", async () => {
  const outer = scratch();
  const root = join(outer, "project");
  write(join(outer, "Cargo.lock"), LOCKFILES.Cargo.text);
  write(join(root, "package-lock.json"), LOCKFILES["npm 6"].text);
  write(join(root, "web/bun.lock"), LOCKFILES.Bun.text);
  symlinkSync(join(outer, "Cargo.lock"), join(root, "uv.lock"));
  const workTree = { root, cwd: join(root, "web/src") };
  expect(await readLockfile(workTree, "npm")).toMatchObject({ path: "web/bun.lock", directory: join(root, "web") });
  expect(await readLockfile(workTree, "cargo")).toBeUndefined();
  await expect(readLockfile(workTree, "pypi")).rejects.toThrow("uv.lock is outside the work tree");
});

test("a module that go.work uses is a workspace member", async () => {
  const root = scratch();
  write(join(root, "go.work"), "use (\n./a\n./b\n)\n");
  write(join(root, "a/go.mod"), "module example.com/a\nrequire example.com/b v1.0.0\n");
  write(join(root, "b/go.mod"), "module example.com/b\n");
  expect(listed(await readLockfile({ root, cwd: join(root, "a") }, "go"))).toEqual([
    "example.com/a@ workspace",
    "example.com/b@ workspace",
  ]);
});
