import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { createPostgres } from "../../fixtures/postgres.ts";
import { needs } from "./tools.ts";

export { PASSWORD } from "../../fixtures/postgres.ts";

export const withPostgres = needs("initdb", "postgres");

/** Gives the way to a Postgres on loopback, which is started when first asked for and lasts for the file's tests. */
export const postgresOfFile = () => {
  let folder: string | undefined;
  let started: ReturnType<typeof createPostgres> | undefined;
  afterAll(async () => {
    await (await started?.catch(() => {}))?.stop();
    if (folder) rmSync(folder, { recursive: true, force: true });
  });
  return () => {
    folder ??= mkdtempSync(join(tmpdir(), "jouet-postgres-"));
    started ??= createPostgres(folder);
    return started;
  };
};
