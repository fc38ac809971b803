import type { Outcome } from "../base/host.ts";
import { type Catalog, listFiles } from "./catalog.ts";
import { inspect, type RoutineFile } from "./routine.ts";

export interface ListedRoutine {
  name: string;
  state: "ready" | "untrusted" | { broken: string };
  source: string;
  trust: string | undefined;
  about: string;
  capabilities: string[];
}

export const listed = async (file: RoutineFile): Promise<ListedRoutine> => {
  const loaded = await inspect(file);
  const header = "routine" in loaded ? loaded.routine.header : undefined;
  const ready = file.untrusted ? "untrusted" : "ready";
  return {
    name: file.name,
    state: "broken" in loaded ? { broken: loaded.broken } : ready,
    source: file.path ?? "builtin",
    trust: file.scope,
    about: header?.about ?? "",
    capabilities: header?.capabilities ?? [],
  };
};

export const listingLines = (routines: ListedRoutine[]): string[] => {
  const width = routines.reduce((widest, { name }) => Math.max(widest, name.length), 0) + 2;
  return routines.flatMap(({ name, state, source, trust, about, capabilities }) => {
    const remark = typeof state === "object" ? `(broken: ${state.broken})` : state === "untrusted" && "(untrusted)";
    const details = [
      capabilities.length > 0 && `reaches ${capabilities.join(", ")}`,
      source !== "builtin" && `from ${source}${trust ? ` (${trust})` : ""}`,
    ];
    return [
      name.padEnd(width) + [about, remark].filter(Boolean).join(" "),
      ...details.filter(Boolean).map((detail) => " ".repeat(width) + detail),
    ];
  });
};

/** `joue --list`. */
export const listRoutines = async (catalog: Catalog): Promise<Outcome> => {
  const { files, notes } = await listFiles(catalog);
  const routines = await Promise.all(files.map(listed));
  const lines = [
    ...listingLines(routines),
    ...notes.map((note) => `note: ${note}`),
    "run one with `joue NAME`; `joue NAME --help` says what it takes",
  ];
  return { exitCode: 0, json: { routines, notes: notes.length > 0 ? notes : undefined }, text: lines.join("\n") };
};
