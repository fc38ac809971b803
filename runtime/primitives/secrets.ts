import { declareCommand, type Primitive } from "./declaration.ts";

export const SECRETS_TYPES = `
type SecretFinding = {
	rule: string, description: string, path: string, line: number?, commit: string?, redacted: string,
	fingerprint: string,
}
type SecretsScan = {
	source: "files" | "staged" | "commits", findings: { SecretFinding }, files_scanned: number,
	commits_scanned: number?, binary_files: number?, unread_files: number?, ignored: number?,
	skipped: { { path: string, reason: string } }?, rules: number, config: string,
}
`;

export const SECRETS_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.secrets.scan",
    about: "Look for secrets in files, in the staged lines or in commits",
    capability: "git.read",
    effects: { kind: "read", reportedAs: "secrets" },
    args: { paths: { type: "list", help: "Files and directories; with --staged or --diff they narrow the changes" } },
    flags: {
      staged: { type: "switch", conflicts: ["diff"], help: "Scan the lines that the index adds" },
      diff: {
        type: "string",
        placeholder: "REF",
        help: "Scan the lines that each commit of REF..HEAD, or of A..B, adds",
      },
      config: { type: "string", placeholder: "FILE", help: "Rules in gitleaks' format, in place of .gitleaks.toml" },
    },
    returns: "SecretsScan",
    load: async () => (await import("../workspace/secrets/command.ts")).scan,
  }),
];
