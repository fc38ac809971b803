import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { $ZodType, output } from "zod/v4/core";
import { upFrom } from "../../../../base/fs/paths.ts";
import { parseJson, validate } from "../../../../base/text/json.ts";
import { type Finding, severityOf } from "../../model/findings.ts";
import type { Checker } from "./checkers.ts";
import { sourcesOf } from "./dep-info.ts";

/** What became of a file that a checker was given. `ignored` is by the project's own choice. */
export type Coverage = "checked" | "ignored" | "unread";

export interface ParsedOutput {
  /** With paths as the checker printed them. */
  findings: Omit<Finding, "source_step">[];
  /** By absolute path. Absent for a checker that reads all that it is given. */
  coverage?(path: string): Coverage;
  /** From a checker that counts the files that it read, and does not name them. It ignored the rest. */
  filesRead?: number;
}

const read = <Schema extends $ZodType>(schema: Schema, stdout: string): output<Schema> =>
  validate(schema, parseJson(stdout, "its output"), "its output");

const RUFF = z.array(
  z.object({
    filename: z.string(),
    location: z.nullish(z.object({ row: z.number(), column: z.number() })),
    code: z.nullish(z.string()),
    message: z.string(),
  }),
);

const ruff = (stdout: string): ParsedOutput => ({
  findings: read(RUFF, stdout).map(({ filename, location, code, message }) => ({
    file: filename,
    line: location?.row,
    col: location?.column,
    severity: "error",
    rule: code ?? undefined,
    message,
  })),
});

const AT = { line: z.number(), column: z.number() };

const SHELLCHECK = z.object({
  comments: z.array(z.object({ file: z.string(), ...AT, level: z.string(), code: z.number(), message: z.string() })),
});

const shellcheck = (stdout: string): ParsedOutput => ({
  findings: read(SHELLCHECK, stdout).comments.map(({ file, line, column, level, code, message }) => ({
    file,
    line,
    col: column,
    severity: severityOf(level),
    rule: `SC${code}`,
    message,
  })),
});

const ACTIONLINT = z.array(z.object({ filepath: z.string(), ...AT, kind: z.string(), message: z.string() }));

const actionlint = (stdout: string): ParsedOutput => ({
  findings: read(ACTIONLINT, stdout).map(({ filepath, line, column, kind, message }) => ({
    file: filepath,
    line,
    col: column,
    severity: "error",
    rule: kind,
    message,
  })),
});

const ESLINT = z.array(
  z.object({
    filePath: z.string(),
    messages: z.array(
      z.object({
        ruleId: z.nullish(z.string()),
        severity: z.number(),
        message: z.string(),
        line: z.nullish(z.number()),
        column: z.nullish(z.number()),
      }),
    ),
  }),
);

const eslint = (stdout: string): ParsedOutput => {
  const passedOver = new Map<string, Coverage>();
  const findings = read(ESLINT, stdout).flatMap(({ filePath, messages }) =>
    messages.flatMap(({ ruleId, severity, message, line, column }): ParsedOutput["findings"] => {
      if (!ruleId && message.startsWith("File ignored")) {
        passedOver.set(filePath, message.includes("no matching configuration") ? "unread" : "ignored");
        return [];
      }
      const place = { file: filePath, line: line ?? undefined, col: column ?? undefined };
      return [{ ...place, severity: severity === 1 ? "warning" : "error", rule: ruleId ?? undefined, message }];
    }),
  );
  return { findings, coverage: (path) => passedOver.get(path) ?? "checked" };
};

const BIOME = z.object({
  summary: z.object({ unchanged: z.number() }),
  diagnostics: z.array(
    z.object({
      severity: z.string(),
      message: z.string(),
      category: z.nullish(z.string()),
      location: z.nullish(z.object({ path: z.nullish(z.string()), start: z.nullish(z.object(AT)) })),
    }),
  ),
});

const biome = (stdout: string): ParsedOutput => {
  const { summary, diagnostics } = read(BIOME, stdout);
  return {
    findings: diagnostics.map(({ location, severity, category, message }) => ({
      file: location?.path ?? "",
      line: location?.start?.line || undefined,
      col: location?.start?.column || undefined,
      severity: severityOf(severity),
      rule: category ?? undefined,
      message,
    })),
    filesRead: summary.unchanged,
  };
};

const CARGO = z.object({
  manifest_path: z.optional(z.string()),
  package_id: z.optional(z.string()),
  filenames: z.optional(z.array(z.string())),
  message: z.optional(
    z.object({
      level: z.string(),
      message: z.string(),
      code: z.nullish(z.object({ code: z.string() })),
      spans: z.array(
        z.object({ file_name: z.string(), line_start: z.number(), column_start: z.number(), is_primary: z.boolean() }),
      ),
    }),
  ),
});

/** A build script may print anything between cargo's messages. */
const cargoMessage = (line: string): output<typeof CARGO>[] => {
  try {
    return [CARGO.parse(JSON.parse(line))];
  } catch {
    return [];
  }
};

const closestManifest = (path: string): string =>
  upFrom(dirname(path))
    .map((directory) => join(directory, "Cargo.toml"))
    .find(existsSync) ?? "";

const clippy = (stdout: string): ParsedOutput => {
  const lines = stdout.split("\n").flatMap(cargoMessage);
  // A file that is part of several targets is reported once for each.
  const findings = new Map<string, ParsedOutput["findings"][number]>();
  for (const { message } of lines) {
    const span = message?.spans.find(({ is_primary }) => is_primary);
    if (!message || !span) continue;
    const place = { file: span.file_name, line: span.line_start, col: span.column_start };
    const finding = {
      ...place,
      severity: severityOf(message.level),
      rule: message.code?.code,
      message: message.message,
    };
    findings.set(JSON.stringify(finding), finding);
  }
  const compiled = new Set(
    lines.flatMap(({ package_id, manifest_path, filenames }) =>
      manifest_path && filenames && package_id?.includes("path+file:") ? sourcesOf(manifest_path, filenames) : [],
    ),
  );
  // A crate with an error leaves no list of its files, and the error is the answer for it.
  const failed = new Set(lines.flatMap((line) => (line.message?.level === "error" ? line.manifest_path : [])));
  return {
    findings: [...findings.values()],
    coverage: (path) => (compiled.has(path) || failed.has(closestManifest(path)) ? "checked" : "unread"),
  };
};

/** The parser for each checker's output. Each throws on output that it does not recognise. */
export const PARSERS: Record<Checker["name"], (stdout: string) => ParsedOutput> = {
  "cargo clippy": clippy,
  ruff,
  shellcheck,
  eslint,
  biome,
  actionlint,
};
