import { JouetError } from "../../runtime/base/errors.ts";
import { sameName } from "../../runtime/github/api/target.ts";
import type { Verdict } from "../../runtime/github/pr/judge.ts";
import { REPORT_PREFIX } from "../../runtime/github/pr/own-check.ts";
import { isOpen, type Snapshot } from "../../runtime/github/pr/snapshot.ts";
import type { Judged } from "../../runtime/report/observer.ts";
import { type Automation, mayBeGate } from "../automation/automation.ts";
import { prChangedFire } from "../automation/fires.ts";
import { checkName } from "../automation/report-names.ts";
import type { Core } from "../core.ts";
import type { Repo } from "../github/repo.ts";
import type { Live } from "../runs/live.ts";
import { watched } from "../runs/watched.ts";
import { MINUTE_MS } from "../store/entries.ts";
import { heldLandings, prPrefix } from "../store/gate-results.ts";
import { enqueue, laneOf } from "../store/queue.ts";
import type { Query } from "../store/sql.ts";
import { automationsFor } from "../triggers/intake/match.ts";
import { findGates, fireForPr, type Gate } from "./find.ts";
import { gateLane, type Standing, standingOf } from "./standing.ts";
import { type GatedPr, gatedFromSnapshot } from "./subject.ts";

const POLL_MS = 50;
const LONGEST_POLL_MS = 900;
/** How long a landing waits for a gate's run, and how long it may keep other merges waiting behind it. */
const PATIENCE_MS = 10 * MINUTE_MS;
const PATIENCE_IN_TURN_MS = 3000;
/** GitHub may show a gate's first run an older head than it showed the landing. */
const MOST_STARTS = 2;
/** A last judgement that is older than this is made again. */
const STALE_MS = 5000;

type Objection = Extract<Standing, { verdict: Verdict }> & { gate: Gate };

/** A gate that has said no comes first, since waiting for the others would change nothing. */
const ORDER: Objection["state"][] = ["holding", "due", "running", "queued"];

/** Asks the gates, for one run, whether a PR may merge. */
export class GateKeeper {
  readonly #core: Core;
  readonly #live: Live;
  readonly #own: Automation;
  readonly #repo: Repo | undefined;

  constructor(core: Core, live: Live, own: Automation, repo: Repo | undefined) {
    this.#core = core;
    this.#live = live;
    this.#own = own;
    this.#repo = repo;
  }

  /** Starts the gates that have yet to see this head, waits for those that run, and says why the PR may not merge. */
  async awaitVerdict(snapshot: Snapshot): Promise<Verdict | undefined> {
    const pr = await this.#gated(snapshot);
    await this.#settle(pr, PATIENCE_MS);
    return (await this.#hold(pr))?.verdict;
  }

  /** The same with no wait, for a preview. */
  async peekVerdict(snapshot: Snapshot): Promise<Verdict | undefined> {
    return (await this.#hold(await this.#gated(snapshot)))?.verdict;
  }

  /**
   * A PR is never ready while a gate's own check is in its way: one that failed before the gate was mended, or a
   * required one that it never posted. So such a gate is started, if it is due, without waiting for the PR to be ready.
   */
  async startThoseInTheWay({ pr: snapshot, tally }: Judged): Promise<void> {
    const unpassed = tally.checks.filter(({ state }) => state !== "pass" && state !== "skipped");
    const names = [...unpassed.map(({ name }) => name), ...tally.missing];
    if (!isOpen(snapshot) || !names.some((name) => name.startsWith(REPORT_PREFIX))) return;
    const pr = await this.#gated(snapshot);
    const gates = (await this.#gatesOf(pr)).filter(({ check }) => check && names.includes(check));
    await this.#hold(pr, gates);
    for (const { state, gate } of await this.#objections(this.#core.sql.read, gates, pr))
      if (state === "due") await this.#start(gate, pr);
  }

  /** Each merge fires the gates of the other PRs on its base, so a landing whose turn has come often finds them busy. */
  async awaitInTurn(snapshot: Snapshot): Promise<void> {
    await this.#settle(await this.#gated(snapshot), PATIENCE_IN_TURN_MS);
  }

  /** The word just before the merge is sent. It cannot wait, so what a wait would settle starts the landing over. */
  async lastVerdict(snapshot: Snapshot): Promise<Verdict | undefined> {
    const began = performance.now();
    const objection = await this.#hold(await this.#gated(snapshot));
    if (objection?.state === "running" || objection?.state === "due")
      return { ...objection.verdict, action: "changed" };
    if (objection || performance.now() - began < STALE_MS) return objection?.verdict;
    return { action: "changed", kind: "wait", reason: "The gates took too long to read" };
  }

  /**
   * The checks that show the PR's own verdict. Two that counted each other would stay red, or pending, for good.
   * A run that can merge leaves out only those that may be landing too, for which the store answers.
   */
  async verdictChecks(pr: GatedPr | undefined, canMerge: boolean): Promise<string[]> {
    const { repo, pr: number } = this.#live.run;
    if (!repo || !number) return [];
    const mayLand = (gate: Gate): Automation[] =>
      gate.kind === "working" && gate.canWrite && gate.headEvent ? [gate.automation] : [];
    const others = canMerge ? (pr ? await this.#gatesOf(pr) : []).flatMap(mayLand) : await this.#otherChecks();
    const names: string[] = [];
    for (const automation of others)
      if (await watched.get(this.#core.sql.read, laneOf({ automation, repo, pr: number })))
        names.push(checkName(automation));
    return names;
  }

  /** All of the App's checks are one App's to GitHub, so a token that can write one can write any. */
  async assertUnforgeable(): Promise<void> {
    const { home, permissions } = this.#own;
    const asked = home && ["checks", "statuses"].find((name) => permissions[name] === "write");
    const gate = asked && (await this.#otherChecks()).find((other) => !other.home);
    if (!gate) return;
    throw new JouetError(
      "precondition",
      `it cannot write ${asked} here: that would let it pass the operator's check \`${checkName(gate)}\``,
    );
  }

  async #otherChecks(): Promise<Automation[]> {
    const all = this.#repo ? await automationsFor(this.#core, this.#repo) : [];
    return all.filter((other) => other.key !== this.#own.key && mayBeGate(other));
  }

  /** The operator's automation can land a PR of another repository than its run's. */
  async #gated(snapshot: Snapshot): Promise<GatedPr> {
    const own = this.#repo && sameName(this.#repo.name, snapshot.repo) ? this.#repo : undefined;
    return gatedFromSnapshot(own ?? (await this.#core.directory.locate(snapshot.repo)), snapshot);
  }

  async #gatesOf(pr: GatedPr): Promise<Gate[]> {
    return (await findGates(this.#core, pr)).filter(({ key }) => key !== this.#own.key);
  }

  async #objections(query: Query, gates: Gate[], pr: GatedPr): Promise<Objection[]> {
    const objections: Objection[] = [];
    for (const gate of gates) {
      const standing = await standingOf(query, gate, pr);
      if ("verdict" in standing) objections.push({ ...standing, gate });
    }
    return objections.sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  }

  async #settle(pr: GatedPr, patienceMs: number): Promise<void> {
    const { sql, bus } = this.#core;
    const live = this.#live;
    const deadline = performance.now() + patienceMs;
    const starts = new Map<string, number>();
    for (let ms = POLL_MS; performance.now() < deadline; ms = Math.min(ms * 1.5, LONGEST_POLL_MS)) {
      const objections = await this.#objections(sql.read, await this.#gatesOf(pr), pr);
      if (objections[0]?.state === "holding") return;
      const awaited = objections.filter(
        ({ state, gate }) => state === "running" || (starts.get(gate.key) ?? 0) < MOST_STARTS,
      );
      if (awaited.length === 0) return;
      for (const { state, gate } of awaited) {
        if (state !== "running") {
          starts.set(gate.key, (starts.get(gate.key) ?? 0) + 1);
          await this.#start(gate, pr);
        }
        bus.send("awaited", gateLane(gate, pr));
      }
      await live.waiting(live.sleep(ms));
    }
  }

  async #start(gate: Gate, pr: GatedPr): Promise<void> {
    if (gate.kind !== "working" || !gate.headEvent) return;
    const fire = await fireForPr(this.#core, gate.automation, pr, gate.headEvent);
    await this.#core.sql.write((query) => enqueue(query, { ...fire, depth: this.#live.run.depth }));
    this.#core.bus.send("queued", undefined);
  }

  /** The first objection. It is stored with the reading that finds it, so that no pass can come between the two. */
  async #hold(pr: GatedPr, only?: Gate[]): Promise<Objection | undefined> {
    const gates = only ?? (await this.#gatesOf(pr));
    if (gates.length === 0) return undefined;
    const { run } = this.#live;
    const { key, name, max_runs, max_runs_per_day } = this.#own;
    // A comment or a schedule asked for one try. `pr.changed` asks for one whenever the verdict may have changed.
    const triesAgain = run.collapses === 1 && run.pr === pr.number && pr.repo === this.#repo;
    const fire = {
      ...prChangedFire(this.#own, pr.repo.name, pr.number, "gate", { depth: run.depth }),
      automation: { key, name, max_runs, max_runs_per_day },
    };
    return this.#core.sql.write(async (query) => {
      const [first] = await this.#objections(query, gates, pr);
      if (first && triesAgain)
        await heldLandings.set(query, prPrefix(pr.repo, pr.number) + key, { gateKey: first.gate.key, fire });
      return first;
    });
  }
}
