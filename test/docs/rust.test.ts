import { expect, test } from "vitest";
import { project } from "./project.ts";

const REGISTRY = "~/.cargo/registry/src/index.crates.io-1949cf8c6b5b557f";
const lock = (version = "1.2.0", source = "registry+https://github.com/rust-lang/crates.io-index") =>
  `[[package]]\nname = "my-shapes"\nversion = "${version}"\nsource = "${source}"\n`;
const manifest = (version = '"1.2.0"') => `[package]\nname = "my-shapes"\nversion = ${version}\n`;

const CRATE = {
  "Cargo.toml": manifest(),
  "src/lib.rs": `//! Shapes.
mod circle;
mod macros;
mod area;
pub mod solid;
pub use circle::Circle as Round;
pub use self::solid::prelude::*;
pub use geometry::Point;
use circle::Unused;
#[doc(hidden)]
pub use circle::Plumbing;
#[doc(hidden)]
pub mod internals {
    pub fn poke() {}
}
#[cfg(test)]
pub mod tests {}
pub(crate) fn shared() {}
cfg_async! {
    /// Draws later.
    pub async fn draw() {}
}
`,
  "src/circle.rs": `/// A circle.
#[derive(Debug)]
pub struct Circle {
    pub radius: f64,
    cache: f64,
}
impl Circle {
    pub fn new() -> Self { todo!() }
    fn refresh(&self) {}
}
pub struct Unused;
pub struct Plumbing;
`,
  "src/area.rs":
    "use crate::circle::Circle;\nimpl Circle {\n    /// Its area.\n    pub fn area(&self) -> f64 { 0.0 }\n}\n",
  "src/macros.rs":
    "/// Makes one.\n#[macro_export]\nmacro_rules! circle {\n    () => {};\n}\nmacro_rules! local {\n    () => {};\n}\n",
  "src/solid/mod.rs": `pub mod prelude {
    pub use super::Cube;
}
#[path = "../../../outside.rs"]
pub mod outside;
pub struct Cube;
pub struct Circle;
impl Circle {
    pub fn extrude(&self) {}
}
`,
};

const withCrate = async () => {
  const me = await project({ "Cargo.lock": lock(), [`${REGISTRY}/outside.rs`]: "pub fn leaked() {}" });
  me.add(CRATE, `${REGISTRY}/my-shapes-1.2.0`);
  return me;
};

test("a crate's outline is what another crate can name", async () => {
  const me = await withCrate();
  const { items } = await me.found("my_shapes");
  expect(items.map(({ kind, path }) => `${kind} ${path}`).sort()).toEqual([
    "function my_shapes::draw",
    "macro my_shapes::circle",
    "module my_shapes::solid",
    "reexport my_shapes::Point",
    "struct my_shapes::Cube",
    "struct my_shapes::Round",
  ]);
  expect(await me.paths("my-shapes", "solid")).toEqual(
    ["prelude", "Cube", "Circle"].map((name) => `my_shapes::solid::${name}`),
  );
});

test("a type has the methods of its impl blocks in any file, and not its namesake's", async () => {
  const me = await withCrate();
  expect((await me.found("my-shapes", "my_shapes::Round::area")).matches).toMatchObject([
    { path: "my_shapes::Round::area", file: "src/area.rs", line: 4, doc: "Its area." },
  ]);
  expect(await me.paths("my-shapes", "extrude")).toEqual(["my_shapes::solid::Circle::extrude"]);
  expect(await me.failure("my-shapes", "Round::extrude")).toMatch(/^3 /);
});

test.each(["refresh", "cache", "shared", "poke", "Unused", "Plumbing", "local!"])(
  "%s takes --private",
  async (symbol) => {
    const me = await withCrate();
    expect(await me.failure("my-shapes", symbol)).toMatch(/^3 /);
    expect(await me.paths("my-shapes", symbol, "--private")).toHaveLength(1);
  },
);

test("a vendored crate must be the locked version, and a git crate the locked commit", async () => {
  const small = { "src/lib.rs": "pub fn one() {}" };
  const me = await project({ "Cargo.lock": lock() });
  me.add({ ...small, "Cargo.toml": manifest('"1.1.0"') }, "vendor/my-shapes");
  expect(await me.failure("my-shapes")).toMatch(/^4 .* but 1.1.0 is installed\nhint: run `cargo fetch`/);
  me.add({ "Cargo.lock": lock("1.1.0") });
  expect(await me.paths("my-shapes")).toEqual(["my_shapes::one"]);

  me.add({ "Cargo.lock": lock("1.2.0", `git+https://example.com/shapes#${"b".repeat(40)}`) });
  for (const commit of ["aaaaaaa", "bbbbbbb"])
    me.add(
      { ...small, "Cargo.toml": manifest("{ workspace = true }") },
      `~/c/git/checkouts/shapes-12/${commit}/crates/x`,
    );
  const { source } = await me.found("my-shapes", { env: { CARGO_HOME: `${me.home}/c` } });
  expect(source).toMatch(/bbbbbbb\/crates\/x$/);
});

test("neither a module's path nor a locked version leads out of the crate", async () => {
  const me = await withCrate();
  expect(await me.failure("my-shapes", "leaked", "--private")).toMatch(/^3 /);
  me.add({ "Cargo.lock": lock("1.2.0/../..") });
  expect(await me.failure("my-shapes")).toMatch(/^2 .* no package's name or version/);
});
