import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "./project.ts";

const NAME = "example.com/Acme/web/v2";
const goMod = (more = "") => `module example.com/me\n\nrequire ${NAME} v2.1.0\n${more}\n`;

const MODULE = {
  "go.mod": `module ${NAME}\n`,
  "server.go": `package web

// Server serves.
type Server struct {
	Logger
	Addr string
	busy bool
}

type Logger struct{}

func (l Logger) Log() {}

func helper() {}
`,
  "listen.go": "package web\n\n// Listen blocks.\nfunc (s *Server) Listen() error { return nil }\n",
  "server_test.go": "package web\n\nfunc TestListen() {}\n",
  "gen.go": "//go:build ignore\n\npackage main\n\nfunc Generate() {}\n",
  "mid/gzip/gzip.go": "package gzip\n\nfunc New() {}\n",
  "internal/pool/pool.go": "package pool\n\nfunc Get() {}\n",
  "testdata/a.go": "package a\n",
};

const withModule = async () => {
  const me = await project({ "go.mod": goMod() });
  me.add(MODULE, "~/go/pkg/mod/example.com/!acme/web/v2@v2.1.0");
  return me;
};

test("a module's outline has its exported names and its packages", async () => {
  const me = await withModule();
  expect(await me.paths(NAME)).toEqual([`${NAME}.Server`, `${NAME}.Logger`, `${NAME}/mid/gzip`]);
  expect(await me.paths(`${NAME}/mid/gzip`)).toEqual([`${NAME}/mid/gzip.New`]);
  expect(await me.paths("web@2.1.0", "gzip.New")).toEqual([`${NAME}/mid/gzip.New`]);
});

test("a type has the methods from other files and those of what it embeds", async () => {
  const me = await withModule();
  expect((await me.found("web", "web.Server.Listen")).matches).toMatchObject([
    { file: "listen.go", doc: "Listen blocks.", signature: "func (s *Server) Listen() error" },
  ]);
  expect(await me.paths("web", "Server.Log")).toEqual([`${NAME}.Server.Log`]);
});

test.each(["helper", "Server.busy", "TestListen", "pool.Get"])("%s takes --private", async (symbol) => {
  const me = await withModule();
  expect(await me.failure("web", symbol)).toMatch(/^3 /);
  expect(await me.paths("web", symbol, "--private")).toHaveLength(1);
});

test("vendored and replaced modules are read where Go reads them", async () => {
  const me = await project({ "go.mod": goMod(), "vendor/modules.txt": `# ${NAME} v2.0.0\n` });
  me.add(MODULE, `vendor/${NAME}`);
  expect(await me.failure("web")).toMatch(/^4 .* but v2.0.0 is installed/);
  me.add({ "vendor/modules.txt": `# ${NAME} v2.1.0\n` });
  expect((await me.found("web")).source).toBe(join(me.cwd, "vendor", NAME));

  me.add({ "go.mod": goMod(`replace ${NAME} => example.com/fork v1.0.0`), "vendor/modules.txt": "" });
  me.add(MODULE, "~/cache/example.com/fork@v1.0.0");
  const { notes } = await me.found("web", { env: { GOMODCACHE: join(me.home, "cache") } });
  expect(notes).toEqual(["replaced by example.com/fork@v1.0.0"]);
});

test("no replacement, link or package path leads out of the module", async () => {
  const me = await withModule();
  me.add({ "~/diary/a.go": "package a\n\nfunc Leaked() {}\n", "vendor/modules.txt": "# diary v1.0.0\n" });
  expect(await me.failure(`${NAME}/../../../../../../../diary`)).toMatch(/^3 /);
  symlinkSync(join(me.home, "diary"), join(me.cwd, "vendor/diary"));
  me.add({ "go.mod": goMod(`require diary v1.0.0\nreplace ${NAME} => ../diary`) });
  expect(await me.failure("web")).toMatch(/^4 .* is replaced by the directory/);
  expect(await me.failure("diary")).toMatch(/^4 .* is not installed/);
  me.add({ "go.mod": goMod(`replace ${NAME} => a/../../../../diary v1.0.0`) });
  expect(await me.failure("web")).toMatch(/^2 /);
});

test("the module cache is where `go env -w` put it, and a missing name is not denied outright", async () => {
  const me = await project({ "go.mod": goMod() });
  me.add({ "~/.config/go/env": `GOMODCACHE=${join(me.home, "a=b")}\n` });
  me.add(MODULE, "~/a=b/example.com/!acme/web/v2@v2.1.0");
  expect(await me.paths("web", "Logger.Log")).toHaveLength(1);
  expect(await me.failure("web", "Generated")).toMatch(/^3 .*\nhint: .*a macro or running code/);
});
