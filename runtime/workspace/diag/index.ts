export { fromRoot } from "../../base/fs/paths.ts";
export { checkFiles } from "./check/check.ts";
export { hasHkConfig } from "./check/hk/config.ts";
export { type Comparison, compareChecks, type Renames } from "./delta/compare.ts";
export { type Fix, type FixOptions, fixFiles } from "./fix.ts";
export { type Check, type CheckOptions, type Finding, isComplete, type Step } from "./model/findings.ts";
export type { DiagHost } from "./model/programs.ts";
export { findingLine, fixText } from "./text.ts";
