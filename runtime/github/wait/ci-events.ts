import { ConditionalReader } from "../api/polled.ts";
import * as is from "../api/shape.ts";
import { encodePath } from "../api/target.ts";
import { checkKey } from "../pr/attempts.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import type { CountedCheck } from "../pr/tally.ts";
import { reportOf } from "./check-report.ts";
import type { GitHubWait } from "./github-wait.ts";

const Files = is.array(is.object({ filename: is.string }));
const Branch = is.object({ commit: is.object({ sha: is.string }) });

/** The writer of the events of `wait ci --jsonl`: what changed between two polls. */
export class CiEvents {
  readonly #wait: GitHubWait;
  readonly #polled = new ConditionalReader();
  readonly #states = new Map<string, string>();
  #head: string | undefined;
  #baseTip: string | undefined;

  constructor(wait: GitHubWait) {
    this.#wait = wait;
  }

  async emitChanges(pr: Snapshot, checks: CountedCheck[]): Promise<void> {
    if (this.#head && this.#head !== pr.headOid) {
      this.#wait.emit("head_changed", { from: this.#head, to: pr.headOid });
      this.#states.clear();
    }
    this.#head = pr.headOid;
    for (const check of checks.filter(({ kind }) => kind !== "run")) {
      const before = this.#states.get(checkKey(check));
      if (!before) this.#wait.emit("check_registered", reportOf(check));
      if (before !== check.state && check.state !== "pending") this.#wait.emit("check_completed", reportOf(check));
      this.#states.set(checkKey(check), check.state);
    }
    await this.#emitBaseTouched(pr);
  }

  /** Emits an event when the base has moved and changed files that the PR changes too. */
  async #emitBaseTouched({ repo, base, number }: Snapshot): Promise<void> {
    const github = await this.#wait.host.github();
    const branch = await this.#polled.read(github, `/repos/${repo}/branches/${encodePath(base)}`, Branch);
    const [from, to] = [this.#baseTip, branch.status === "read" ? branch.pages[0]?.commit.sha : undefined];
    this.#baseTip = to;
    if (!from || !to || from === to) return;
    const moved = await github.find(`/repos/${repo}/compare/${from}...${to}`, is.object({ files: is.optional(Files) }));
    const own = await this.#polled.read(github, `/repos/${repo}/pulls/${number}/files?per_page=100`, Files);
    const changed = new Set(own.status === "read" ? own.pages.flat().map(({ filename }) => filename) : []);
    const files = (moved?.files ?? []).map(({ filename }) => filename).filter((file) => changed.has(file));
    if (files.length > 0) this.#wait.emit("base_touched", { base, from, to, files });
  }
}
