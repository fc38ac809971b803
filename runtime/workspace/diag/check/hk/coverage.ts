import { extname } from "node:path";
import * as z from "zod/mini";
import { JouetError } from "../../../../base/errors.ts";
import { complaintOf } from "../../../../base/process/capture.ts";
import { parseJson, validate } from "../../../../base/text/json.ts";
import type { DiagHost } from "../../model/programs.ts";
import { startHk } from "./run-hk.ts";

const PLAN_ARGUMENTS = ["run", "check", "--plan", "--json", "--files0-from", "-"];
const PLAN_LIMIT_MS = 60_000;

const Plan = z.object({
  steps: z.array(z.object({ name: z.string(), status: z.string(), fileCount: z.nullish(z.number()) })),
});

/** The most of these files that any one of the steps takes. */
const mostTaken = async (host: DiagHost, steps: Set<string>, files: string[]): Promise<number> => {
  const captured = await startHk(host, PLAN_ARGUMENTS, files, PLAN_LIMIT_MS);
  if (!captured?.stdout.trim()) throw new JouetError("failed", captured ? complaintOf(captured) : "it timed out");
  const taken = validate(Plan, parseJson(captured.stdout, "its plan"), "its plan")
    .steps.filter(({ name, status }) => steps.has(name) && status !== "skipped")
    .map(({ fileCount }) => fileCount ?? files.length);
  return Math.max(0, ...taken);
};

/** By extension, as steps mostly choose their files that way; else in halves. */
const split = (files: string[]): string[][] => {
  const extensions = [...new Set(files.map((file) => extname(file)))];
  if (extensions.length > 1) return extensions.map((each) => files.filter((file) => extname(file) === each));
  return [files.slice(0, files.length >> 1), files.slice(files.length >> 1)];
};

/**
 * The files that none of these steps takes. hk's result does not name a step's files, and its plan, which runs no step,
 * only counts them. So plans are asked for ever smaller groups, until one step takes all of a group or none takes any.
 */
export const filesLeftOut = async (host: DiagHost, steps: Set<string>, files: string[]): Promise<string[]> => {
  const taken = await mostTaken(host, steps, files);
  if (taken === 0) return files;
  if (taken >= files.length) return [];
  const leftOut: string[][] = [];
  for (const group of split(files)) leftOut.push(await filesLeftOut(host, steps, group));
  return leftOut.flat();
};
