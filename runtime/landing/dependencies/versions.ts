/** Largest first, so that a type's index is that of the version part which it changes. */
export const UPDATE_TYPES = ["major", "minor", "patch"] as const;
export type UpdateType = (typeof UPDATE_TYPES)[number];

/** What one place in a PR shows of an update. */
export type Evidence =
  | { kind: "exact"; type: UpdateType }
  /** It can make the update larger, but is not enough to let it through. */
  | { kind: "at_least"; type: UpdateType | undefined }
  /** A pre-release, a digest, a step back or a contradiction, which nothing else in the PR makes safe. */
  | { kind: "unknown" };

export const UNKNOWN: Evidence = { kind: "unknown" };
const NO_EVIDENCE: Evidence = { kind: "at_least", type: undefined };

export const largest = (types: (UpdateType | undefined)[]): UpdateType | undefined =>
  UPDATE_TYPES.find((type) => types.includes(type));

/** A version's numbers. One that is left out is 0, and `Infinity` stands for any. */
type Parts = number[];

/** A version, or a range of them. */
interface Requirement {
  lowest: Parts;
  highest: Parts;
  /** The greatest version that it spells out. */
  named: Parts;
  /** What follows the numbers, such as `-jre` or `.Final`. */
  suffix: string;
}

const firstDifference = (a: Parts, b: Parts): number =>
  (a.length > b.length ? a : b).findIndex((_, index) => (a[index] ?? 0) !== (b[index] ?? 0));

const compare = (a: Parts, b: Parts): number => {
  const index = firstDifference(a, b);
  return index < 0 ? 0 : Math.sign((a[index] ?? 0) - (b[index] ?? 0));
};

const least = (versions: Parts[]): Parts => versions.toSorted(compare)[0] ?? [];
const greatest = (versions: Parts[]): Parts => versions.toSorted(compare).at(-1) ?? [];

/** A fourth part counts as a patch. */
const stepUp = (from: Parts, to: Parts): UpdateType | undefined =>
  compare(from, to) < 0 ? (UPDATE_TYPES[firstDifference(from, to)] ?? "patch") : undefined;

/** The highest version that starts with the first `count` parts. */
const anyAfter = (parts: Parts, count: number): Parts => [...parts.slice(0, count), Infinity];

/** `<2.0` admits every 1.x, so a move to `<2.1` lets a new major version in. */
const justBelow = (parts: Parts): Parts => {
  const last = parts.findLastIndex((part) => part > 0);
  return [...parts.slice(0, last), (parts[last] ?? 0) - 1, Infinity];
};

const highestAdmitted = (operator: string, parts: Parts): Parts => {
  switch (operator) {
    case ">":
    case ">=":
      return [Infinity];
    case "<":
      return justBelow(parts);
    case "^":
      return anyAfter(parts, parts.findIndex((part) => part > 0) + 1 || parts.length);
    case "~":
      return anyAfter(parts, 2);
    case "~>":
    case "~=":
      return anyAfter(parts, Math.max(1, parts.length - 1));
    default:
      return parts;
  }
};

const COMPARATOR = /^(\^|~[>=]?|[<>]=?|={1,3})?v?(\d{1,15}(?:\.\d{1,15})*)((?:\.[x*])*)([-+_.a-z][\w.+-]*)?$/i;

const parseComparator = (text: string): Requirement | undefined => {
  const [, operator = "", numbers, wildcard, suffix = ""] = text.match(COMPARATOR) ?? [];
  if (!numbers) return undefined;
  const parts = numbers.split(".").map(Number);
  const isOpenEnded = wildcard && /^=*$/.test(operator);
  return {
    lowest: operator.startsWith("<") ? [] : parts,
    highest: isOpenEnded ? anyAfter(parts, parts.length) : highestAdmitted(operator, parts),
    named: parts,
    suffix,
  };
};

/** Joins ranges that must all hold, or of which any may. */
const combine = (ranges: (Requirement | undefined)[], needs: "all" | "any"): Requirement | undefined => {
  if (ranges.length === 0 || !ranges.every((range) => range !== undefined)) return undefined;
  const [pickLowest, pickHighest] = needs === "all" ? [greatest, least] : [least, greatest];
  return {
    lowest: pickLowest(ranges.map(({ lowest }) => lowest)),
    highest: pickHighest(ranges.map(({ highest }) => highest)),
    named: greatest(ranges.map(({ named }) => named)),
    suffix: [...new Set(ranges.map(({ suffix }) => suffix))].join(""),
  };
};

const parseRequirement = (text: string): Requirement | undefined => {
  const alternatives = text.split(/\|\|?| or /).map((alternative) => {
    const comparators = alternative
      .replace(/([<>=~^]) +/g, "$1")
      .split(/[ ,]+/)
      // Leaving one version out moves neither end of a range.
      .filter((word) => word !== "" && word !== "and" && !word.startsWith("!="));
    return combine(comparators.map(parseComparator), "all");
  });
  return combine(alternatives, "any");
};

/** A commit's or an image's hash. One of digits alone looks like a major version, and is none. */
const DIGEST = /^[\da-f]{7,}$|sha256/i;
const PRE_RELEASE =
  /^-\d|^[-.]?[ab]\d|(?<![a-z])(?:alpha|beta|rc|cr|m(?=\d)|milestone|pre|preview|dev|snapshot|canary|next|nightly|ea|eap|experimental|insiders|unstable)(?![a-z])/i;

/** `-alpine3.19` and `-alpine3.20` are one flavour; `-jre` and `-android` are two. */
const flavourOf = ({ suffix }: Requirement): string => (suffix.startsWith("-") ? suffix.replace(/[\d.]/g, "") : "");

/** For a form that is not known, such as `jdk-17.0.1` or `[1.0,2.0)`: the largest step between its numbers, in pairs. */
const evidenceOfNumbers = (fromText: string, toText: string): Evidence => {
  const versionsIn = (text: string): Parts[] =>
    (text.match(/\d+(?:\.\d+)+/g) ?? []).map((each) => each.split(".").map(Number));
  const to = versionsIn(toText);
  return { kind: "at_least", type: largest(versionsIn(fromText).map((from, at) => stepUp(from, to[at] ?? []))) };
};

/** The size of the step between two versions or ranges: the further that either end of the range moves. */
export const evidenceOfChange = (fromText: string, toText: string): Evidence => {
  if (DIGEST.test(fromText) || DIGEST.test(toText)) return UNKNOWN;
  const [from, to] = [parseRequirement(fromText), parseRequirement(toText)];
  if ([from, to].some((side) => side && PRE_RELEASE.test(side.suffix))) return UNKNOWN;
  if (!from || !to) return evidenceOfNumbers(fromText, toText);
  const [lowerEnd, upperEnd] = [compare(from.lowest, to.lowest), compare(from.highest, to.highest)];
  const isStepBack = lowerEnd > 0 || (lowerEnd === 0 && upperEnd > 0);
  if (isStepBack || flavourOf(from) !== flavourOf(to)) return UNKNOWN;
  const type = largest([stepUp(from.lowest, to.lowest), stepUp(from.highest, to.highest)]);
  return type && from.suffix === to.suffix ? { kind: "exact", type } : { kind: "at_least", type };
};

/** Holds a new version that is named alone, as in "update cog to v3", against the changes that are spelled out. */
export const evidenceOfTarget = (targetText: string, changes: { from: string; to: string }[]): Evidence => {
  const target = DIGEST.test(targetText) ? undefined : parseRequirement(targetText);
  if (!target) return NO_EVIDENCE;
  if (PRE_RELEASE.test(target.suffix)) return UNKNOWN;
  const spans = changes.flatMap((change) => {
    const [from, to] = [parseRequirement(change.from), parseRequirement(change.to)];
    // `v3` agrees with any 3.x.
    return from && to ? [{ start: from.lowest.slice(0, target.named.length), end: to.named }] : [];
  });
  const reached = spans.filter(({ start }) => compare(start, target.named) <= 0);
  if (spans.length > 0 && reached.length === 0) return UNKNOWN;
  const overshoots = reached.map(({ end }) => stepUp(end, target.named));
  return overshoots.includes(undefined) ? NO_EVIDENCE : { kind: "at_least", type: largest(overshoots) };
};

/** The bot's own word for an update, such as `minor` or `digest`. */
export const evidenceOfWord = (word: string): Evidence => {
  const type = UPDATE_TYPES.find((candidate) => candidate === word.toLowerCase());
  return type ? { kind: "exact", type } : UNKNOWN;
};
