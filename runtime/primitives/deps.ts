import type { Params } from "../usage/params.ts";
import { ECOSYSTEMS } from "../workspace/deps/packages/ecosystem.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

const REFRESH = { refresh: { type: "switch", help: "Ask again, whatever is cached" } } as const satisfies Params;

export const DEPS_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "jouet.deps.info",
    about: "Say whether packages exist, with their latest version, licence and advisories",
    ...readsWith("net"),
    args: { packages: { type: "list", required: true, help: "Each is [npm:|cargo:|pypi:|go:]NAME[@VERSION]" } },
    flags: REFRESH,
    load: async () => (await import("../workspace/deps/info.ts")).info,
  }),
  declareCommand({
    name: "jouet.deps.audit",
    about: "Check the locked dependencies against OSV's advisories",
    ...readsWith("net"),
    flags: { ecosystem: { type: "string", choices: ECOSYSTEMS, help: "Only this one's lockfile" }, ...REFRESH },
    load: async () => (await import("../workspace/deps/audit.ts")).audit,
  }),
];
