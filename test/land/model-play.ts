import { session } from "../support/session.ts";
import { isLaterPage, isMerge, mustLand, watched } from "./model-oracle.ts";
import { LABEL, openWorld } from "./model-world.ts";

/** Longer than any check, fault or timed change lasts. */
const QUIET_S = 300;
const RIVAL = { door: "joue", token: "person", waits: false, changes: [] };

const PLACES = { beforeMerge: "before the merge", beforePage: "between pages", beforeRequest: "between requests" };
const BY_THE_CLOCK = "by the clock";
export const MOMENTS = [BY_THE_CLOCK, ...Object.values(PLACES)];

/**
 * Plays one history: its runs of `land` with their changes, and then one more run after the last change.
 * `sabotage` wraps the transport, to stand for a fault in the product.
 */
export const play = async (history, sabotage = (transport) => transport) => {
  const me = session();
  const world = openWorld(me, history);
  const { pr } = world;
  const violations = [];
  /** The changes that happened while a run was going on, as `KIND: MOMENT`. */
  const races = new Set();
  const results = [];
  let running = 0;

  const happen = (change, moment) => {
    const isRival = change.kind === "a second land";
    // The clock cannot wait for a whole run.
    if (pr.state !== "open" || (isRival && moment === BY_THE_CLOCK)) return undefined;
    if (running > 0) races.add(`${change.kind}: ${moment}`);
    return isRival ? land(RIVAL) : world.change(change);
  };

  const interfering = (changes, transport) => {
    const counts = { beforeRequest: 0, beforePage: 0, beforeMerge: 0 };
    return async (request, signal) => {
      me.sim.catchUp();
      const places = ["beforeRequest", isLaterPage(request) && "beforePage", isMerge(request) && "beforeMerge"];
      const reached = places.filter(Boolean);
      const due = changes.filter(({ moment }) => reached.some((place) => moment[place] === counts[place]));
      for (const place of reached) counts[place]++;
      return transport(request, signal, async () => {
        for (const change of due) await happen(change, PLACES[reached.at(-1)]);
      });
    };
  };

  const land = async ({ door, token, waits, changes }) => {
    for (const change of changes.filter(({ moment }) => "afterMs" in moment)) {
      me.sim.at(change.moment.afterMs, () => happen(change, BY_THE_CLOCK));
    }
    const transport = sabotage(interfering(changes, watched(me, world, history.usesLabel, violations)));
    const flags = [
      ...(waits ? ["--wait"] : []),
      ...(history.rules === "up to date" ? ["--update"] : []),
      ...(history.usesLabel ? ["--label", LABEL] : []),
    ];
    const words = [pr.number, "--yes", "--timeout", "2m", ...flags, { transport, token }];
    running++;
    const { code, json, text } = await (door === "joue" ? me.joue("land", ...words) : me.jouet("pr land", ...words));
    running--;
    const saysMerged = ["merged", "already_merged"].includes(json.result);
    if (saysMerged && (pr.state !== "merged" || code !== 0)) violations.push(`false report: exit ${code}, ${text}`);
    if (text.trim() === "" || /\.luau:\d/.test(text)) violations.push(`no reason given: exit ${code}, ${text}`);
    results.push(json.result ?? "error");
    return text;
  };

  await me.pass(2);
  for (const run of history.runs) {
    await land(run);
    await me.pass(run.thenSeconds);
  }
  const isMergedEarly = pr.state === "merged";

  await me.pass(QUIET_S);
  me.sim.catchUp();
  world.calm();
  if (history.isMended && pr.state === "open") world.mend();
  // What the mending set going gets its time to show up.
  await me.pass(QUIET_S);
  me.sim.catchUp();
  const isOwed = mustLand(world, history.usesLabel);
  const said = await land({ ...history.runs[0], changes: [] });
  if (isOwed && pr.state !== "merged") violations.push(`never landed: ${said}`);

  const byLand = me.sim.merges.filter(({ via }) => via !== "test");
  const merged = isMergedEarly ? "merged amid changes" : "merged by the last run";
  const ending = pr.state !== "merged" ? "refused to the end" : byLand.length > 0 ? merged : "merged by hand";
  return { violations, races, results, ending };
};
