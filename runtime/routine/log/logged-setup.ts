import { isTable } from "../../base/collections.ts";
import type { Env, Outcome } from "../../base/host.ts";
import { REDACTED, secretsIn } from "../../base/text/redact.ts";
import { effectOf, type Primitive } from "../../primitives/declaration.ts";
import type { Interceptor } from "../interceptor.ts";
import type { RunSetup } from "../setup.ts";
import { FixtureRecorder } from "./recorder.ts";
import type { RunLog } from "./run-log.ts";

/** What is logged of a primitive's answer. A routine never sees a command's text, and any variable may be a secret. */
const concealed = (log: RunLog, primitive: Primitive, answer: unknown): unknown => {
  if (primitive.kind === "command") return { ...(answer as Outcome), text: "" };
  if (!primitive.fixture?.isEnvironment || !isTable(answer)) return answer;
  for (const secret of secretsIn(answer as Env)) log.secrets.add(secret);
  return Object.fromEntries(Object.keys(answer).map((name) => [name, REDACTED]));
};

/** The same setup, with the run kept in `log`. The `inner` interceptors see only the calls that are really made. */
export const loggedSetup = (given: RunSetup, log: RunLog, inner: Interceptor[] = []): RunSetup => {
  const conceal = (primitive: Primitive, answer: unknown): unknown => concealed(log, primitive, answer);
  const recorder = new FixtureRecorder(given, log, conceal);
  const logCall: Interceptor = ({ primitive, args }, next) => {
    const canReread = primitive.kind === "function" && effectOf(primitive, args) === "read";
    return log.call({ name: primitive.name, args, canReread, conceal: (answer) => conceal(primitive, answer) }, next);
  };
  const { setup } = recorder;
  return {
    ...setup,
    log,
    host: { ...setup.host, checkpoint: log.checkpoint },
    interceptors: [...(given.interceptors ?? []), logCall, recorder.interceptor, ...inner],
  };
};
