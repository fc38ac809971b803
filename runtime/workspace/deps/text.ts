import type { Advisory } from "./osv/advisory.ts";

export const MIRROR_HINT = "if that registry only mirrors the public one, add its URL to JOUET_DEPS_MIRRORS";

export const advisoryLine = ({ id, severity, informational, summary, fixed }: Advisory): string =>
  `  ${[id, informational, severity].filter(Boolean).join(" ")}: ${summary} (${fixed ? `fixed in ${fixed}` : "no fix"})`;
