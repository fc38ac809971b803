const PARTS = /^v?(\d+(?:\.\d+)*)([^+]*)/;

const partsOf = (version: string): { release: number[]; suffix: string } => {
  const [, release = "0", suffix = ""] = version.match(PARTS) ?? [];
  return { release: release.split(".").map(Number), suffix };
};

/** Before the release, the release itself, or after it as Python's post-releases are. */
const stageOf = (suffix: string): number => (suffix === "" ? 0 : /^\.post/.test(suffix) ? 1 : -1);

export const isPrerelease = (version: string): boolean => stageOf(partsOf(version).suffix) < 0;

/** One order for semantic versions and Python's. It only picks what is shown: OSV decides what is affected. */
export const compareVersions = (first: string, second: string): number => {
  const [a, b] = [partsOf(first), partsOf(second)];
  for (let at = 0; at < Math.max(a.release.length, b.release.length); at++) {
    const difference = (a.release[at] ?? 0) - (b.release[at] ?? 0);
    if (difference !== 0) return difference;
  }
  return stageOf(a.suffix) - stageOf(b.suffix) || a.suffix.localeCompare(b.suffix, "en", { numeric: true });
};

export const highestVersion = (versions: string[]): string | undefined => versions.toSorted(compareVersions).at(-1);
