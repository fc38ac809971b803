export type { EngineParts as Core } from "./admin/parts.ts";
