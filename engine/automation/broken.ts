import type { AutomationRegistry } from "./registry.ts";

/** Tells whether a cursor is of an automation that a mistake has put out of action. It is kept, to catch up once mended. */
export const brokenIn = (registry: AutomationRegistry): ((cursorId: string) => boolean) => {
  const names = new Set(registry.problems().map(({ automation }) => automation));
  return (cursorId) => {
    const key = cursorId.slice(0, cursorId.indexOf(" "));
    const home = key.includes("/") ? registry.repository(Number.parseInt(key, 10)) : undefined;
    const problems = key.includes("/") ? (home?.problems ?? []) : registry.operatorProblems;
    const isUnread = !registry.byKey(key) && problems.some(({ automation }) => automation === undefined);
    return isUnread || names.has(home ? key.replace(/^\d+/, home.repo.name) : key);
  };
};
