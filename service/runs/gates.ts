import { JouetError } from "../../runtime/errors.ts";
import type { Routine } from "../../runtime/routine/routine.ts";
import type { Automation } from "../automation/automation.ts";
import type { Core } from "../core.ts";
import type { Repo } from "../github/repo.ts";
import { automationsFor } from "../intake/match.ts";
import { isLaneBusy, laneOf } from "../store/queue.ts";
import type { Live } from "./live.ts";
import { checkName } from "./report.ts";
import { watched } from "./watched.ts";

const POLL_MS = 50;
const LONGEST_POLL_MS = 900;

/** Known before it runs, since its check must not be pending while it waits for CI. */
export const isLanding = ({ source, header }: Routine): boolean =>
  header.capabilities.includes("github.write") && /jouet\.pr_land\b|joue\.call\(\s*["'`]land["'`]/.test(source);

/** The other automations whose checks can keep a PR from landing. */
export class Gates {
  readonly #core: Core;
  readonly #own: Automation;
  readonly #repo: Repo;

  constructor(core: Core, own: Automation, repo: Repo) {
    this.#core = core;
    this.#own = own;
    this.#repo = repo;
  }

  /** A check that is not posted yet stops nothing, and the event that started a landing may have started its run too. */
  async awaitRuns(live: Live, pr: number): Promise<void> {
    const lanes = (await this.#all()).map((gate) => this.#lane(gate, pr));
    const wait = async (lane: string): Promise<void> => {
      for (let ms = POLL_MS; await isLaneBusy(this.#core.sql.read, lane); ms = Math.min(ms * 1.5, LONGEST_POLL_MS))
        await live.waiting(live.sleep(ms));
    };
    for (const lane of lanes) await wait(lane);
  }

  /** The checks that show the PR's verdict. Two that counted each other would stay red, or pending, for good. */
  async verdictChecks(pr: number): Promise<string[]> {
    const names: string[] = [];
    for (const gate of await this.#all())
      if (await watched.get(this.#core.sql.read, this.#lane(gate, pr))) names.push(checkName(gate));
    return names;
  }

  /** All of the App's checks are one App's to GitHub, so a token that can write one can write any. */
  async assertUnforgeable(): Promise<void> {
    const { home, permissions } = this.#own;
    const asked = home && ["checks", "statuses"].find((name) => permissions[name] === "write");
    const gate = asked && (await this.#all()).find((other) => !other.home);
    if (!gate) return;
    throw new JouetError(
      "precondition",
      `it cannot write ${asked} here: that would let it pass the operator's check \`${checkName(gate)}\``,
    );
  }

  #lane(automation: Automation, pr: number): string {
    return laneOf({ automation, repo: this.#repo.name, pr });
  }

  async #all(): Promise<Automation[]> {
    const gates: Automation[] = [];
    for (const other of await automationsFor(this.#core, this.#repo)) {
      if (other.key === this.#own.key || other.report !== "check") continue;
      // One whose routine does not load fails its check.
      const loaded = await this.#core.loader.routineOf(other).catch(() => undefined);
      if (!loaded || !isLanding(loaded.routine)) gates.push(other);
    }
    return gates;
  }
}
