import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "./project.ts";

const SITE = ".venv/lib/python3.12/site-packages";

const install = (me, info, files, site = SITE) => {
  const record = Object.keys(files).map((path) => `${path},sha256=x,1\r\n`);
  me.add({ ...files, [`${info}.dist-info/RECORD`]: record.join("") }, site);
};

const uvLock = (version, source = 'registry = "https://pypi.org/simple"') =>
  `[[package]]\nname = "py-tea"\nversion = "${version}"\nsource = { ${source} }\n`;

const TEA = {
  "tea/__init__.py":
    '"""Tea."""\nimport os\nfrom typing import Any\nfrom ._pot import Pot as Teapot\nfrom .cups import *\n',
  "tea/_pot.py":
    'class Base:\n    def pour(self):\n        """Pours."""\n\nclass Pot(Base):\n    def _rinse(self): ...\n',
  "tea/cups.py": '__all__ = ["cup"]\ndef cup(size): ...\ndef saucer(): ...\n',
  "tea/cups.pyi": '__all__ = ["cup"]\ndef cup(size: int) -> None: ...\ndef saucer() -> None: ...\n',
};

test("a package shows what it gathers, by its distribution's name or by the one that is imported", async () => {
  const me = await project({ "uv.lock": uvLock("1.0") });
  install(me, "Py_Tea-1.0", TEA);
  for (const name of ["Py.Tea", "tea"]) expect(await me.paths(name)).toEqual(["tea.Teapot", "tea.cups", "tea.cup"]);
  expect(await me.paths("tea.cups")).toEqual(["tea.cups.cup"]);
  expect((await me.found("tea", "cup")).matches).toMatchObject([{ signature: "def cup(size: int) -> None" }]);
  expect((await me.found("tea", "tea.Teapot.pour")).matches).toMatchObject([{ doc: "Pours.", file: "tea/_pot.py" }]);
  for (const symbol of ["saucer", "_rinse", "Base"]) {
    expect(await me.failure("tea", symbol)).toMatch(/^3 /);
    expect(await me.paths("tea", symbol, "--private")).toHaveLength(1);
  }
});

test("without a lockfile the active environment says which version it is", async () => {
  const me = await project();
  install(me, "py_tea-1.0", TEA);
  install(me, "py_tea-2.0", TEA, "~/env/lib/python3.13/site-packages");
  expect((await me.found("py-tea")).version).toBe("1.0");
  expect((await me.found("py-tea", { env: { VIRTUAL_ENV: join(me.home, "env") } })).version).toBe("2.0");
});

test("a stale environment, the project itself and a distribution without sources are refused", async () => {
  const me = await project({ "uv.lock": uvLock("2.0") });
  install(me, "py_tea-1.0", { "_tea.so": "" });
  expect(await me.failure("py-tea")).toMatch(/^4 jouet: py-tea 2.0 is locked, but 1.0 is installed/);
  me.add({ "uv.lock": uvLock("1.0") });
  expect(await me.failure("py-tea")).toMatch(/^4 .* lists no Python files/);
  me.add({ "uv.lock": uvLock("1.0", 'editable = "."') });
  expect(await me.failure("py-tea")).toMatch(/^4 .* own code/);
});

test("only a distribution's own files are read, even in a shared namespace", async () => {
  const me = await project();
  install(me, "acme_a-1.0", {
    "acme/a/__init__.py": 'from ..b import theirs\n__all__ = ["ours", "theirs"]\ndef ours(): ...\n',
    "../outside.py": "def leaked(): ...\n",
  });
  install(me, "acme_b-1.0", { "acme/b/__init__.py": "def theirs(): ...\n" });
  expect((await me.found("acme-a")).items).toMatchObject([
    { path: "acme.a.ours" },
    { path: "acme.a.theirs", kind: "reexport", signature: "from acme.b" },
  ]);
  expect(await me.failure("acme-a", "leaked", "--private")).toMatch(/^3 /);
  expect(await me.failure("acme")).toMatch(/^2 jouet: `acme` could be acme_a or acme_b/);
});

test("a signature leaves out the comments in it and after its colon", async () => {
  const me = await project({ "uv.lock": uvLock("1.0") });
  const source = 'def cup(size,  # in ml\n    mark="#1"):  # noqa: E501\n    # Why.\n    """Fills."""\n';
  install(me, "py_tea-1.0", { "tea/__init__.py": source });
  expect((await me.found("tea", "cup")).matches).toMatchObject([
    { signature: 'def cup(size, mark="#1")', doc: "Fills." },
  ]);
});
