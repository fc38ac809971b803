/** The comparison that the queue's promise rests on. Commits would not do: a squash gives the same files a new one. */
export const isSameTree = (a: string, b: string): boolean => a === b;
