import type { Finding } from "../diag/findings.ts";

/** The JSON of `diag check` or `diag delta`. */
export interface DiagResult {
  files: string[];
  findings?: Finding[];
  new?: Finding[];
}

/** A later check of a file replaces the earlier one, as when a routine fixes it in between. */
export const latestFindings = (earlier: Finding[], result: DiagResult): Finding[] => {
  const found = result.findings ?? result.new ?? [];
  const again = new Set([...result.files, ...found.map(({ file }) => file)]);
  return [...earlier.filter(({ file }) => !again.has(file)), ...found];
};
