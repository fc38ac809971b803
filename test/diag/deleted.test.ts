import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { patch } from "../edit/setup.ts";
import { write } from "../support/cli.ts";
import { hkConfig, places, project } from "./project.ts";

const without = async (deleted, files) => {
  const place = await project({ ...Object.fromEntries(deleted.map((file) => [file, `${file}\n`])), ...files });
  for (const file of deleted) rmSync(join(place.root, file));
  return place;
};

test("what still imports a deleted file is a finding, and is new", async () => {
  const { diag } = await without(["src/tax.ts", "src/ui/index.ts", "app/rates.py", "bin/lib.sh", "data.json"], {
    "src/cart.ts": 'import { a, b } from "./tax.js";\nimport "./ui";\nimport data from "../data.json";\n',
    "app/__init__.py": "",
    "app/main.py": "from app import rates\nfrom .rates import vat\nimport os\n",
    "bin/run": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n',
  });
  const lines = ["app/main.py:1", "app/main.py:2", "bin/run:2", "src/cart.ts:1", "src/cart.ts:2", "src/cart.ts:3"];
  for (const words of [["check"], ["delta"], ["delta", "--base", "HEAD"]]) {
    const { code, json } = await diag(...words);
    expect([code, places(json.new ?? json.findings)]).toEqual([1, lines.map((line) => `${line} deleted-import`)]);
  }
});

test("a deletion passes where nothing imports the file, or another file answers the import", async () => {
  const { diag } = await without(["old/tax.ts", "src/tax.js", "README.md", "app/__init__.py", "lib/rates.py"], {
    "src/tax.ts": "export {};\n",
    "src/cart.ts": 'import "./tax";\n',
    "app/rates.py": "vat = 1\n",
    "lib/__init__.py": "",
    "lib/rates/__init__.py": "",
    "main.py": "import app.rates\nfrom app import rates\nfrom lib import rates\n",
  });
  expect([(await diag("check")).code, (await diag("delta")).code]).toEqual([0, 0]);
});

test("a deleted file's package is checked through a file beside it, or the answer says that it was not", async () => {
  const files = { "pkg/b.go": "package pkg\n", "pkg/c.go": "package pkg\n" };
  expect((await (await without(["pkg/a.go"], files)).diag("check")).json.status).toBe("unavailable");
  const build = { suffix: ".go", effect: "read", check: "test -e pkg/a.go" };
  const { diag } = await without(["pkg/a.go"], { ...files, ...hkConfig({ build }) });
  expect(await diag("delta")).toMatchObject({ code: 1, json: { new_failed_steps: ["build"] } });
});

test("edit --diag undoes the deletion of a file that is still imported", async () => {
  const { base, jouet, read } = await project({
    ...hkConfig({ lint: { effect: "read", check: "true" } }),
    "tax.py": "vat = 1\n",
    "main.py": "import tax\n",
  });
  const spec = write(join(base, "spec"), patch("*** Delete File: tax.py"));
  const { code, stdout } = await jouet("edit", "--diag", "--revert-on-fail", "--spec", spec);
  expect([code, stdout, read("tax.py")]).toEqual([1, expect.stringContaining("new: main.py:1"), "vat = 1\n"]);
});
