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

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    reporters: [nameSkippedTests, "default"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
