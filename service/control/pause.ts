import type { Outcome } from "../../runtime/host.ts";
import { endOf } from "../automation/fires.ts";
import { controls, holdOf } from "../store/controls.ts";
import { type Desk, findAutomation } from "./desk.ts";

/** `jouet automation pause`. A run that has begun goes on; those that are queued are skipped. */
export const pauseAutomation = async (desk: Desk, name: string): Promise<Outcome> => {
  const automation = findAutomation(desk, name);
  await controls.update(desk.sql, automation.key, (old) => ({ ...old, isPaused: true }));
  return { exitCode: 0, json: { name: automation.name, paused: true }, text: `paused ${automation.name}` };
};

/** `jouet automation resume`. One that had stopped or used up `max_runs` starts over. */
export const resumeAutomation = async (desk: Desk, name: string): Promise<Outcome> => {
  const automation = findAutomation(desk, name);
  const { max_runs = null, max_runs_per_day = null } = automation;
  const state = await controls.update(desk.sql, automation.key, (old) => ({
    ...old,
    isPaused: false,
    ...(endOf(automation, old) && { stopped: undefined, counted: 0 }),
  }));
  const held = holdOf(state, { max_runs, max_runs_per_day });
  return {
    exitCode: 0,
    json: { name: automation.name, paused: false, held },
    text: `resumed ${automation.name}${held ? `, but ${held}` : ""}`,
  };
};
