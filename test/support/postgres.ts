import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll } from "vitest";
import { eventually } from "./service.ts";
import { needs } from "./tools.ts";

export const PASSWORD = "s3cret-of-the-database";

export const withPostgres = needs("initdb", "postgres");

/** Postgres refuses to run as root. */
const account = () => {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
};

const freePort = async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
};

const ask = async (url, text, values) => {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text, values).finally(() => client.end());
};

const createPostgres = async (folder) => {
  const options = { ...account(), cwd: folder, env: { PATH: process.env.PATH } };
  if (options.uid) chownSync(folder, options.uid, options.gid);
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  const flags = "-D data -U jouet --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync";
  await promisify(execFile)("initdb", flags.split(" "), options);
  const port = await freePort();
  const urlOf = (name) => `postgres://jouet:${PASSWORD}@127.0.0.1:${port}/${name}`;
  let child: ChildProcess;
  let databases = 0;
  const server = {
    async start() {
      child = spawn("postgres", ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""], {
        ...options,
        stdio: "ignore",
      });
      await eventually(() => ask(urlOf("postgres"), "SELECT 1"));
    },
    /** With no checkpoint and no goodbye, as in a crash. */
    async stop() {
      if (child.kill("SIGQUIT")) await once(child, "exit");
    },
    /** The URL of a new, empty database. */
    async database() {
      const name = `test${++databases}`;
      await ask(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    ask,
  };
  await server.start();
  return server;
};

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
