type Reject = (reason: unknown) => void;

const waiting = new WeakMap<AbortSignal, Set<Reject>>();

/** Runs may share a signal, and Node warns when one has more than ten listeners, so they share a listener too. */
const waitersOn = (signal: AbortSignal): Set<Reject> => {
  const known = waiting.get(signal);
  if (known) return known;
  const waiters = new Set<Reject>();
  waiting.set(signal, waiters);
  signal.addEventListener("abort", () => {
    for (const reject of waiters) reject(signal.reason);
  });
  return waiters;
};

/** Settles as `promise` does, unless the signal is aborted first. */
export const unlessAborted = <Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> =>
  new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const waiters = waitersOn(signal).add(reject);
    promise.then(resolve, reject).finally(() => waiters.delete(reject));
  });
