#!/usr/bin/env node
// The build copies this file to dist/NAME.cjs for each program. Node takes a quarter of a millisecond to find and
// compile each piece of a program, so those that nearly every start needs come in one file, already compiled.
const { existsSync, readFileSync } = require("node:fs");
const { compileFunction, Script } = require("node:vm");

const own = __filename.slice(0, -".cjs".length);
// These run around each of an agent's tool calls and edits, so each is a program of its own.
const isApart = own.endsWith("jouet") && ["hook", "diag"].includes(process.argv[2]);
const stem = isApart ? `${__dirname}/${process.argv[2]}` : own;
// Compiled code only fits the Node that made it. Any other compiles the text.
const compiled = `${stem}.${process.version}-${process.platform}-${process.arch}.bin`;
const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
const filename = `${stem}.start`;
const { entry, pieces } = new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext();

const readPiece = (name) => {
  const path = `${__dirname}/${name}`;
  return compileFunction(readFileSync(path, "utf8"), ["module", "require", "__dirname", "__filename"], {
    filename: path,
  });
};

const modules = new Map();

const load = (name) => {
  if (!name.startsWith("./")) return require(name);
  if (!modules.has(name)) {
    modules.set(name, { exports: {} });
    (pieces[name] ?? readPiece(name))(modules.get(name), load, __dirname, __filename);
  }
  return modules.get(name).exports;
};

load(entry);
