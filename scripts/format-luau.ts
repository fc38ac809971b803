import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { Config, formatCode, LuaVersion, OutputVerification } from "@johnnymorganz/stylua";

// StyLua's npm package is a library with no command. `--check` only reports.

export const formatLuau = (source: string): string => {
  const config = Config.new();
  config.syntax = LuaVersion.Luau;
  return formatCode(source, config, undefined, OutputVerification.None);
};

const formatFiles = (isCheck: boolean): void => {
  const listing = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "*.luau"], { encoding: "utf8" });
  for (const file of listing.split("\n").filter(Boolean)) {
    const source = readFileSync(file, "utf8");
    const formatted = formatLuau(source);
    if (formatted === source) continue;
    console.log(`${isCheck ? "not formatted" : "formatted"}: ${file}`);
    if (isCheck) process.exitCode = 1;
    else writeFileSync(file, formatted);
  }
};

if (process.argv[1] === import.meta.filename) formatFiles(process.argv.includes("--check"));
