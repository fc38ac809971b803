import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { Config, formatCode, LuaVersion, OutputVerification } from "@johnnymorganz/stylua";

// StyLua's npm package is a library with no command. `--check` only reports.

const isCheck = process.argv.includes("--check");
const files = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "*.luau"], { encoding: "utf8" })
  .split("\n")
  .filter(Boolean);

for (const file of files) {
  const config = Config.new();
  config.syntax = LuaVersion.Luau;
  const source = readFileSync(file, "utf8");
  const formatted = formatCode(source, config, undefined, OutputVerification.None);
  if (formatted === source) continue;
  console.log(`${isCheck ? "not formatted" : "formatted"}: ${file}`);
  if (isCheck) process.exitCode = 1;
  else writeFileSync(file, formatted);
}
