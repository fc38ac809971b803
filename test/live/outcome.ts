import { isDeepStrictEqual } from "node:util";
import type { Json, Observations, Situation } from "./situation.ts";

/** One situation on one GitHub. */
export type Attempt = { seen: Observations; notes: string[] } | { error: string };

export const STATUSES = ["same", "differs", "wrong", "error", "not asked"] as const;

export interface Outcome {
  name: string;
  question: string;
  status: (typeof STATUSES)[number];
  details: string[];
}

const show = (value: Json | undefined): string => JSON.stringify(value) ?? "nothing";

export const compare = (situation: Situation, real: Attempt, simulated: Attempt): Outcome => {
  const { name, question, promised = {} } = situation;
  if ("error" in real) return { name, question, status: "error", details: [real.error] };

  const broken = Object.keys(promised).filter((key) => !isDeepStrictEqual(real.seen[key], promised[key]));
  const expected = "error" in simulated ? real.seen : simulated.seen;
  const keys = Object.keys({ ...real.seen, ...expected });
  const differing = keys.filter((key) => !isDeepStrictEqual(real.seen[key], expected[key]));
  const details = [
    ...broken.map((key) => `! ${key}: ${show(real.seen[key])}, but the product promises ${show(promised[key])}`),
    ...("error" in simulated ? [`! on the simulator: ${simulated.error}`] : []),
    ...keys.map((key) =>
      differing.includes(key)
        ? `! ${key}: ${show(real.seen[key])} on GitHub, ${show(expected[key])} on the simulator`
        : `  ${key}: ${show(real.seen[key])}`,
    ),
    ...[...new Set(real.notes)].map((note) => `  note: ${show(note)}`),
  ];
  if (broken.length > 0) return { name, question, status: "wrong", details };
  if ("error" in simulated) return { name, question, status: "error", details };
  return { name, question, status: differing.length > 0 ? "differs" : "same", details };
};

export const describe = ({ name, question, status, details }: Outcome): string =>
  [`${status.padEnd(9)}  ${name}: ${question}`, ...details.map((line) => `         ${line}`)].join("\n");

export const summarise = (outcomes: Outcome[]): string =>
  STATUSES.map((status) => `${outcomes.filter((outcome) => outcome.status === status).length} ${status}`).join(", ");

/** A run that asked nothing has shown nothing. */
export const passed = (outcomes: Outcome[]): boolean =>
  outcomes.some(({ status }) => status === "same") &&
  outcomes.every(({ status }) => status === "same" || status === "not asked");
