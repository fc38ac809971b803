import { ECOSYSTEMS } from "../workspace/deps/packages/ecosystem.ts";
import { declareCommand, type Params, type Primitive } from "./declaration.ts";

export const DEPS_TYPES = `
type Advisory = {
	id: string, aliases: { string }, summary: string, severity: ("low" | "medium" | "high" | "critical")?,
	fixed: string?, url: string, informational: ("malicious" | "unmaintained" | "unsound" | "notice")?,
}
type PackageInfo = {
	ecosystem: string, name: string, latest: string?, version: string?, license: string?, repository: string?,
	advisories: { Advisory }?, registry_name: string?, lockfile: string?, yanked: boolean?, yanked_reason: string?,
	deprecated: string?, notes: { string }?, private: boolean?, not_found: boolean?, suggestions: { string }?,
	version_not_found: boolean?,
}
type DepsInfo = { packages: { PackageInfo } }
type DepsAudit = {
	lockfiles: { { ecosystem: string, path: string, packages: number, private: number } }, checked: number,
	affected: { { ecosystem: string, name: string, version: string, lockfile: string, advisories: { Advisory } } },
}
`;

const REFRESH = { refresh: { type: "switch", help: "Ask again, whatever is cached" } } as const satisfies Params;

export const DEPS_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.deps.info",
    about: "Say whether packages exist, with their latest version, licence and advisories",
    capability: "net",
    effects: { kind: "read" },
    args: { packages: { type: "list", required: true, help: "Each is [npm:|cargo:|pypi:|go:]NAME[@VERSION]" } },
    flags: REFRESH,
    returns: "DepsInfo",
    load: async () => (await import("../workspace/deps/info.ts")).info,
  }),
  declareCommand({
    name: "jouet.deps.audit",
    about: "Check the locked dependencies against OSV's advisories",
    capability: "net",
    effects: { kind: "read" },
    flags: { ecosystem: { type: "string", choices: ECOSYSTEMS, help: "Only this one's lockfile" }, ...REFRESH },
    returns: "DepsAudit",
    load: async () => (await import("../workspace/deps/audit.ts")).audit,
  }),
];
