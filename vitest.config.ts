import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

/** The default reporter only counts what it skips, and a count does not say what went untested. */
const nameSkippedTests: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      const result = test.result();
      // Only a test that skipped itself has a note; one that a filter left out has none.
      if (result.state !== "skipped" || !result.note) continue;
      console.log(`skipped, ${result.note}: ${test.module.relativeModuleId} > ${test.fullName}`);
    }
  },
};

const TESTS = join(import.meta.dirname, "test");

/** Mocks, fake timers, stubbed variables and nock all change the process for whatever runs in it next. */
const CHANGES_ITS_PROCESS = /\bvi\.(mock|doMock|spyOn|stub|useFakeTimers|setSystemTime|resetModules)|from "nock"/;

/** The VM's own tests exhaust its memory and its stack on purpose. */
const needsOwnProcess = (file: string): boolean =>
  file.startsWith("luau") || CHANGES_ITS_PROCESS.test(readFileSync(join(TESTS, file), "utf8"));

const isolatedFiles = readdirSync(TESTS, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.ts") && needsOwnProcess(file))
  .map((file) => `test/${file.replaceAll("\\", "/")}`);

export default defineConfig({
  test: {
    reporters: [nameSkippedTests, "default"],
    // Many tests mostly wait for a program that they started, so one worker for each core would leave the cores idle.
    maxWorkers: Math.ceil(availableParallelism() * 1.5),
    // These only end a test that hangs. They are far above what a right one takes on a busy machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The other files share their workers, and so load the source, GitHub's schema and the VM once for each worker.
    projects: [
      { extends: true, test: { name: "isolated", include: isolatedFiles } },
      {
        extends: true,
        test: { name: "shared", include: ["test/**/*.test.ts"], exclude: isolatedFiles, isolate: false },
      },
    ],
  },
});
