export const ECOSYSTEMS = ["npm", "cargo", "pypi", "go"] as const;

export type Ecosystem = (typeof ECOSYSTEMS)[number];

/** One spelling for all that a registry takes as the same name. */
export const canonicalName = (ecosystem: Ecosystem, name: string): string =>
  ecosystem === "pypi" || ecosystem === "cargo" ? name.toLowerCase().replace(/[-_.]+/g, "-") : name;
