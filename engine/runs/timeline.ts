import type { Clock } from "../../runtime/base/clock.ts";
import { messageOf } from "../../runtime/base/errors.ts";
import { redactText } from "../../runtime/base/text/redact.ts";
import type { TimelineStep } from "../store/run-parts.ts";

const MAX_STEPS = 200;
const MAX_CHARACTERS = 300;

/** These arguments can hold credentials of any shape. */
const SENSITIVE_ARGS = ["header", "data", "json_body", "url"];

/** Describes a call by just enough of its arguments to tell it from another. The journal of writes has the bodies. */
const describe = (args: Record<string, unknown>): string =>
  Object.entries(args)
    .flatMap(([name, value]) => (SENSITIVE_ARGS.includes(name) ? [] : value))
    .filter((value) => typeof value === "string")
    .map((value) => value.slice(0, MAX_CHARACTERS))
    .slice(0, 10)
    .join(" ");

/** What a run did and when, for the dashboard. */
export class Timeline {
  readonly steps: TimelineStep[] = [];
  readonly #clock: Clock;
  readonly #startedAt: number;
  readonly #secrets: string[];

  constructor(clock: Clock, startedAt: number, secrets: string[]) {
    this.#clock = clock;
    this.#secrets = secrets;
    this.#startedAt = startedAt;
  }

  add(name: string, detail?: string): TimelineStep {
    const step = { at_ms: this.#clock.now() - this.#startedAt, name, detail: detail ? this.#brief(detail) : undefined };
    if (this.steps.length < MAX_STEPS) this.steps.push(step);
    else if (this.steps.length === MAX_STEPS) this.steps.push({ at_ms: step.at_ms, name: "later steps are not kept" });
    return step;
  }

  #brief(text: string): string {
    return redactText(text.slice(0, MAX_CHARACTERS * 4), this.#secrets).slice(0, MAX_CHARACTERS);
  }

  async time<T>(name: string, args: Record<string, unknown>, call: () => Promise<T>): Promise<T> {
    const step = this.add(name, describe(args));
    try {
      return await call();
    } catch (error) {
      step.error = this.#brief(messageOf(error));
      throw error;
    } finally {
      step.duration_ms = this.#clock.now() - this.#startedAt - step.at_ms;
    }
  }
}
