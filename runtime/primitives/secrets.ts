import { declareCommand, type Primitive } from "./declaration.ts";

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
    load: async () => (await import("../workspace/secrets/command.ts")).scan,
  }),
];
