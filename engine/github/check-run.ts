import type { GitHub } from "../../runtime/github/api/client.ts";
import { bodyOrThrow } from "../../runtime/github/api/failures.ts";
import * as is from "../../runtime/github/api/shape.ts";
import type { CheckRun } from "../store/unposted-checks.ts";

/** Creates or updates the check of this name on a commit. It looks first, so a lost response never leaves two. */
export const putCheckRun = async (
  github: GitHub,
  repo: string,
  sha: string,
  appId: number,
  check: CheckRun,
): Promise<void> => {
  const query = `check_name=${encodeURIComponent(check.name)}&app_id=${appId}`;
  const listed = await github.find(
    `/repos/${repo}/commits/${sha}/check-runs?${query}`,
    is.object({ check_runs: is.array(is.object({ id: is.number, status: is.string })) }),
  );
  const [old] = listed?.check_runs ?? [];
  const body = { ...check, status: check.conclusion ? "completed" : "in_progress" };
  // GitHub does not reopen a completed check; a newer one of the same name takes its place.
  const isReusable = old && (check.conclusion || old.status !== "completed");
  bodyOrThrow(
    await (isReusable
      ? github.write("PATCH", `/repos/${repo}/check-runs/${old.id}`, body)
      : github.write("POST", `/repos/${repo}/check-runs`, { ...body, head_sha: sha })),
  );
};
