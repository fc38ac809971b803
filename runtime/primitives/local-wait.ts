import type { Params } from "../usage/params.ts";
import { WAIT_OUTPUT, WAIT_TIMES } from "../usage/shared-params.ts";
import { declareCommand, type Primitive, readsWith } from "./declaration.ts";

const WAIT = {
  timeout: WAIT_TIMES.timeout,
  interval: { type: "duration", help: "The pause between two looks; a fraction of a second unless given" },
  ...WAIT_OUTPUT,
} as const satisfies Params;

const PATH = { path: { type: "string", required: true, help: "The file" } } as const satisfies Params;

export const LOCAL_WAIT_PRIMITIVES: Primitive[] = [
  declareCommand({
    name: "wait.file",
    about: "Wait for a file to exist, to hold a line, or to be gone",
    ...readsWith("fs.read"),
    args: PATH,
    flags: {
      ...WAIT,
      contains: { type: "string", placeholder: "REGEX", help: "Wait for a line that matches" },
      gone: { type: "switch", conflicts: ["contains"], help: "Wait until nothing is there" },
    },
    load: async () => (await import("../workspace/wait/files.ts")).waitFile,
  }),
  declareCommand({
    name: "wait.log",
    about: "Wait for a new line in a log, following it through rotation",
    ...readsWith("fs.read"),
    args: PATH,
    flags: {
      ...WAIT,
      match: { type: "string", required: true, placeholder: "REGEX", help: "What the line must match" },
      from_start: { type: "switch", help: "Count the lines that are there already" },
    },
    load: async () => (await import("../workspace/wait/files.ts")).waitLog,
  }),
  declareCommand({
    name: "wait.port",
    about: "Wait for a TCP port to accept connections, or to refuse them",
    ...readsWith("net"),
    args: { addr: { type: "string", required: true, help: "PORT on this machine, HOST:PORT or [IPV6]:PORT" } },
    flags: { ...WAIT, closed: { type: "switch", help: "Wait until it refuses" } },
    load: async () => (await import("../workspace/wait/port.ts")).waitPort,
  }),
  declareCommand({
    name: "wait.http",
    about: "Wait for a URL to answer with success",
    ...readsWith("net"),
    args: { url: { type: "string", required: true, help: "The URL to GET" } },
    flags: {
      ...WAIT,
      status: { type: "integer", help: "The status to wait for; any 2xx unless given" },
      contains: { type: "string", placeholder: "REGEX", help: "Also wait for a line of the body that matches" },
      expect: { type: "list", placeholder: "ASSERTION", help: "Also wait for this to hold, as in `jouet http`" },
    },
    load: async () => (await import("../workspace/wait/url.ts")).waitHttp,
  }),
  declareCommand({
    name: "wait.pid",
    about: "Wait for a process to end",
    effects: { kind: "read" },
    args: { pid: { type: "integer", required: true, help: "Its ID; it need not be a child" } },
    flags: WAIT,
    load: async () => (await import("../workspace/wait/process.ts")).waitPid,
  }),
];
