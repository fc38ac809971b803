import { JouetError } from "../../base/errors.ts";
import type { Stage } from "../frame.ts";
import { parseInvocation } from "../invocation.ts";
import type { Routine } from "../routine.ts";
import { type RunReport, runRoutine } from "../run.ts";
import type { Fixture } from "./fixture.ts";
import { fixtureHost, Unanswered } from "./fixture-host.ts";

/** Runs a routine on a fixture. It throws when the words do not parse or the fixture lacks an answer. */
export const replay = async (
  stage: Stage,
  routine: Routine,
  fixture: Fixture,
  words: string[],
): Promise<{ report: RunReport; requests: string[] }> => {
  const { host, requests } = fixtureHost(fixture, stage.host);
  const invocation = parseInvocation(routine, words, host.env);
  if (invocation.wantsHelp) throw new JouetError("usage", "its args ask for help, so the routine did not run");
  const report = await runRoutine({ ...stage, host }, invocation, { isRecording: true });
  stage.host.signal.throwIfAborted();
  if (report.error instanceof Unanswered) throw new JouetError("failed", report.error.message);
  return { report, requests };
};
