import type { Ecosystem } from "../packages/ecosystem.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { npm } from "./npm.ts";
import { pypi } from "./pypi.ts";
import type { Registry } from "./registry.ts";

export const REGISTRIES: Record<Ecosystem, Registry> = { npm, cargo, pypi, go };
