import { EXIT, exitName, messageOf } from "../../runtime/errors.ts";
import type { GitHub } from "../../runtime/github/client.ts";
import { made } from "../../runtime/github/failures.ts";
import { prRef, sameName } from "../../runtime/github/target.ts";
import { runBlocks, verdictOf } from "../../runtime/report/blocks.ts";
import { asMarkdown } from "../../runtime/report/markup.ts";
import type { Judged, Observer } from "../../runtime/report/observer.ts";
import type { RunReport } from "../../runtime/routine/run.ts";
import { redactText } from "../../runtime/text/redact.ts";
import { shorten, stripControls } from "../../runtime/text/words.ts";
import { type Automation, shortName } from "../automation/automation.ts";
import type { Core } from "../core.ts";
import { type CheckRun, putCheckRun } from "../github/check-run.ts";
import type { Repo } from "../github/repo.ts";
import { DAY_MS, Entries } from "../store/entries.ts";
import type { Live } from "./live.ts";

/** An operator's automation and a repository's may have one name, and must not share a report. */
const labelOf = (automation: Automation): string =>
  automation.home ? shortName(automation) : `${automation.name} (operator)`;

export const checkName = (automation: Automation): string => `jouet / ${labelOf(automation)}`;
export const commentMarker = (automation: Automation): string => `<!-- jouet: ${labelOf(automation)} -->`;

/** GitHub takes 65,535 characters in a comment or a check's summary. */
const MOST_BYTES = 60_000;

/** A digest of what each lane last reported, so that a run that has no news writes nothing. */
const reported = new Entries<string>("reported", 30 * DAY_MS);

const STILL_RUNNING: RunReport = {
  exitCode: EXIT.waiting,
  printed: "",
  document: {},
  planned: [],
  error: undefined,
  notices: [],
};

interface Subject {
  automation: Automation;
  repo: Repo;
  pr: number;
  observer: Observer;
  /** Its check says why the PR has not merged, and must never be a reason itself. */
  lands(): boolean;
}

/** Keeps an automation's one check, or one comment, on a PR up to date. */
export class Reporter {
  /** Why the last report could not be made. */
  failure: string | undefined;
  readonly #core: Core;
  readonly #live: Live;
  readonly #subject: Subject;

  constructor(core: Core, live: Live, subject: Subject) {
    this.#core = core;
    this.#live = live;
    this.#subject = subject;
  }

  /** With no report, the run is about to wait. `isMinor` changes a comment that is there and makes none. */
  async publish(report: RunReport = STILL_RUNNING, isMinor = false): Promise<void> {
    try {
      await this.#publish(report, isMinor);
      this.failure = undefined;
    } catch (error) {
      this.failure = `its report could not be posted: ${messageOf(error)}`;
    }
  }

  get #judged(): Judged | undefined {
    const { observer, repo, pr } = this.#subject;
    return observer.judged.get(prRef({ repo: repo.name, number: pr }));
  }

  async #publish(report: RunReport, isMinor: boolean): Promise<void> {
    const { sql, prs } = this.#core;
    const { automation, repo, pr, observer } = this.#subject;
    const { lane } = this.#live.run;
    const title = this.#title(report);
    const summary = redactText(asMarkdown(runBlocks(report, observer), MOST_BYTES), []) || "It printed nothing.";
    const isCheck = automation.report === "check";
    const sha = isCheck ? (this.#judged?.pr.headOid ?? (await prs.read(repo, pr))?.head?.sha) : "";
    if (sha === undefined) return;

    const check = { name: checkName(automation), conclusion: this.#conclusion(report), output: { title, summary } };
    const digest = process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify([sha, check]));
    if ((await reported.get(sql.read, lane)) === digest) return;
    await (isCheck ? this.#putCheck(sha, check) : this.#putComment(summary, isMinor));
    await sql.write((query) => reported.set(query, lane, digest));
  }

  #title(report: RunReport): string {
    const { observer, repo, pr } = this.#subject;
    const skipped = observer.landed.get(prRef({ repo: repo.name, number: pr }))?.reason;
    const judged = this.#judged;
    const [line] = (
      report.error?.message ??
      (skipped ? `Skipped: ${skipped}` : judged ? verdictOf(observer, judged).reason : report.printed)
    )
      .trim()
      .split("\n");
    return shorten(redactText(stripControls(line || exitName(report.exitCode)), []), 200);
  }

  #conclusion({ exitCode }: RunReport): CheckRun["conclusion"] {
    const judged = this.#judged;
    if (this.#subject.lands())
      return judged && verdictOf(this.#subject.observer, judged).action === "merged" ? "success" : "neutral";
    if (exitCode === EXIT.waiting) return undefined;
    return exitCode === EXIT.ok ? "success" : "failure";
  }

  #writer(permission: string): GitHub {
    return this.#core.access
      .writer(this.#subject.repo, { [permission]: "write" }, this.#live.sleep)
      .with({ signal: this.#live.signal });
  }

  async #putCheck(sha: string, check: CheckRun): Promise<void> {
    const { app } = this.#core.settings;
    const { repo } = this.#subject;
    if (!app || !repo.installation) throw new Error('only an App can make a check; use report = "comment"');
    await putCheckRun(this.#writer("checks"), repo.name, sha, app.id, check);
  }

  async #putComment(summary: string, isMinor: boolean): Promise<void> {
    const { automation, repo, pr } = this.#subject;
    const github = this.#writer("pull_requests");
    const [marker, us] = [commentMarker(automation), await this.#core.access.ownLogin(repo)];
    const body = `${marker}\n${summary}`;
    type Comment = { id: number; body?: string; user?: { login: string } | null };
    for await (const page of github.pages<Comment[]>(`/repos/${repo.name}/issues/${pr}/comments?per_page=100`)) {
      // Anyone can post the marker.
      const ours = page.body.find(
        (comment) => comment.body?.startsWith(marker) && sameName(comment.user?.login ?? "", us),
      );
      if (ours) return made(await github.write("PATCH", `/repos/${repo.name}/issues/comments/${ours.id}`, { body }));
    }
    if (!isMinor) made(await github.write("POST", `/repos/${repo.name}/issues/${pr}/comments`, { body }));
  }
}
