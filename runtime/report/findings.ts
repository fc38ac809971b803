import type { Finding } from "../workspace/diag/model/findings.ts";
import type { SecretFinding } from "../workspace/secrets/scanner/scanner.ts";

/** The JSON of `diag check` or `diag delta`. */
export interface DiagResult {
  files: string[];
  findings?: Finding[];
  new?: Finding[];
}

/** A later check of a file replaces the earlier one, as when a routine fixes it in between. */
export const latestFindings = (earlier: Finding[], result: DiagResult): Finding[] => {
  const found = result.findings ?? result.new ?? [];
  const rechecked = new Set([...result.files, ...found.map(({ file }) => file)]);
  return [...earlier.filter(({ file }) => !rechecked.has(file)), ...found];
};

/** A secret in an earlier commit gets no line, since the file may have changed since. */
const fromSecret = ({ path, line, commit, rule, description, redacted }: SecretFinding): Finding => ({
  file: path,
  ...(line && !commit && { line }),
  severity: "error",
  rule,
  message: [description, redacted, commit && `(line ${line ?? 1} in ${commit.slice(0, 7)})`].filter(Boolean).join(" "),
  source_step: "secrets",
});

/** Two scans may find the same secret. */
export const withSecrets = (earlier: Finding[], found: SecretFinding[]): Finding[] => [
  ...new Map([...earlier, ...found.map(fromSecret)].map((each) => [JSON.stringify(each), each])).values(),
];
