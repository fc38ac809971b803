import { Recorder } from "../../runtime/routine/examples/recorder.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import type { RunSetup } from "../../runtime/routine/setup.ts";
import type { Automation } from "../automation/automation.ts";
import type { Recording } from "../store/run-parts.ts";

const MAX_BYTES = 1024 * 1024;

/** Wraps a run's setup in a recorder. Once the run has ended, `text` gives its `recording` part. */
export const recordOn = (
  real: RunSetup,
  { cwd, home }: Automation,
  routine: Routine,
  words: string[],
  secrets: string[],
): { setup: RunSetup; text(): string } => {
  const recorder = new Recorder(real, MAX_BYTES, secrets);
  const text = (): string => {
    const { answers } = recorder;
    const mise = answers?.mise as { env?: object } | undefined;
    if (mise?.env) mise.env = {};
    const source = home && routine.path ? routine.source : undefined;
    const whole = recorder.json({ routine: routine.name, words, cwd, source, answers } satisfies Recording);
    return Buffer.byteLength(whole) <= MAX_BYTES
      ? whole
      : JSON.stringify({ routine: routine.name, words: [] } satisfies Recording);
  };
  return { setup: recorder.setup, text };
};
