import { getInput } from "@actions/core";
import { JouetError } from "../runtime/base/errors.ts";
import { splitWords } from "../runtime/base/text/split-words.ts";
import { DEFAULT_ROUTINE } from "../runtime/workflows/step-routine.ts";

export interface Inputs {
  routine: string;
  words: string[];
  token: string;
  workingDirectory: string;
  checkRunId: number | undefined;
  okExitCodes: number[];
}

const numbersOf = (name: string, fallback = ""): number[] =>
  ((getInput(name) || fallback).match(/[^\s,[\]]+/g) ?? []).map((word) => {
    if (/^\d{1,15}$/.test(word)) return Number(word);
    throw new JouetError("usage", `the input ${name} takes numbers, not \`${word}\``);
  });

/** An input that a workflow sets to nothing gets its default too. */
export const readInputs = (): Inputs => ({
  routine: getInput("routine") || DEFAULT_ROUTINE,
  words: splitWords(getInput("args"), "the input args"),
  token: getInput("token"),
  workingDirectory: getInput("working-directory") || ".",
  checkRunId: numbersOf("check-run-id")[0],
  okExitCodes: numbersOf("ok-exit-codes", "0 20"),
});
