import { assetPath } from "../../base/assets.ts";
import { JouetError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { capture, complaintOf } from "../../base/process/capture.ts";
import { type Database, refusedWrite, tooSlow } from "./database.ts";
import type { ReaderRequest, ReaderResponse } from "./sqlite-reader.ts";

export const sqliteAt = (path: string, { signal }: Pick<Host, "signal">): Database => ({
  kind: "sqlite",
  name: path,
  async read(statements, timeoutMs) {
    const late = AbortSignal.timeout(timeoutMs);
    const launch = {
      env: {},
      signal: AbortSignal.any([signal, late]),
      input: JSON.stringify({ path, statements } satisfies ReaderRequest),
    };
    const ended = await capture(process.execPath, ["--no-warnings", assetPath("sqlite-reader.cjs")], launch).catch(
      (error: unknown) => {
        throw error === late.reason ? tooSlow(timeoutMs) : error;
      },
    );
    if (ended.exitCode !== 0)
      throw new JouetError("failed", `SQLite ended early: ${complaintOf(ended).split("\n")[0]}`);
    const answer = JSON.parse(ended.stdout) as ReaderResponse;
    if ("results" in answer) return answer.results;
    throw answer.isWrite ? refusedWrite(answer.message) : new JouetError("failed", `SQLite: ${answer.message}`);
  },
});
