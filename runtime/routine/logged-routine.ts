import { remembering } from "../base/remembering.ts";
import { load, type Routine } from "./routine.ts";
import type { CallLog } from "./setup.ts";

/** A routine as a run's log holds it. */
export type LoggedSource = Pick<Routine, "name" | "source"> & { path?: string | undefined };

export const ROUTINE_CALL = "routine";

/** Many runs are resumed on the same few sources, and parsing a header takes longer than a replay. */
export const routineFromLog = remembering(
  ({ name, path, source }: LoggedSource): Promise<Routine> =>
    load({ name, ...(path && { path }), read: () => source, readBeside: () => undefined }),
);

/** Finds a routine and logs its source, so that a resumed run goes on with the code that it began with. */
export const loggedRoutine = async (
  log: CallLog | undefined,
  find: () => Promise<Routine>,
  isKept = (_source: LoggedSource): boolean => false,
): Promise<Routine> => {
  if (!log) return find();
  let found: Routine | undefined;
  const logged = await log.call<LoggedSource>(
    { name: ROUTINE_CALL, isInternal: true, canReread: true, isKept },
    async () => {
      found = await find();
      if (found.untrusted) throw found.untrusted;
      return { name: found.name, path: found.path, source: found.source };
    },
  );
  return found?.source === logged.source ? found : routineFromLog(logged);
};
