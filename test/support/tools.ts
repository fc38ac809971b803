import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "vitest";

export const isInstalled = (tool) =>
  (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, tool)));

/** `test`, for a test that needs these programs. Without one it is skipped and named, except in CI, where it fails. */
export const needs = (...tools) => {
  const missing = tools.filter((tool) => !isInstalled(tool));
  if (missing.length === 0) return test;
  return (name) =>
    test(name, ({ skip }) => {
      if (process.env.JOUET_REQUIRE_TOOLS) throw new Error(`${missing.join(", ")} must be installed`);
      skip(`needs ${missing.join(", ")}`);
    });
};
