let isClaimed = false;

/**
 * Says that this process is one of our own programs, which may set V8's flags and handle signals and the exit.
 * Only an entry point calls it. Embedded in another program, the runtime leaves all of those alone.
 */
export const claimProcess = (): void => {
  isClaimed = true;
};

export const ownsProcess = (): boolean => isClaimed;
