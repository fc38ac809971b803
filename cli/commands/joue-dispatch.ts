import { listRoutines } from "../../runtime/routine/listing.ts";
import { RESERVED_NAMES } from "../../runtime/routine/routine.ts";
import { userCatalog } from "../host/catalog.ts";
import { printOutcome, splitLeadingFlags } from "../program/process.ts";

const isListing = (words: string[]): boolean => words.every((word) => word === "--list" || word === "--json");

/** Dispatches `joue`'s command line, loading only the command that it names. */
export const joue = async (typed: string[]): Promise<number> => {
  const [flags, named] = splitLeadingFlags(typed);
  const words = [...named.slice(0, 1), ...flags, ...named.slice(1)];
  const [first = "", ...rest] = words;
  if (isListing(words)) return printOutcome(await listRoutines(userCatalog()), words.includes("--json"));
  if (first === "__complete") return (await import("./complete.ts")).complete("joue", rest);
  if (first.startsWith("-") || RESERVED_NAMES.includes(first)) return (await import("./joue.ts")).runOwn(words);
  return (await import("./run-routine.ts")).runNamed(first, rest);
};
