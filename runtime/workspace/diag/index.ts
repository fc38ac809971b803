export { type Check, type CheckOptions, checkFiles, isComplete } from "./check.ts";
export { type Comparison, compareChecks, type Renames } from "./delta/compare.ts";
export { type Finding, fromRoot, type Step } from "./findings.ts";
export { type Fix, type FixOptions, fixFiles } from "./fix.ts";
export { hasHkConfig } from "./hk/config.ts";
export type { DiagHost } from "./programs.ts";
export { findingLine, fixText } from "./text.ts";
