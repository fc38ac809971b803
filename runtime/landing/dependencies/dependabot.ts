import {
  type Change,
  changeInRow,
  changeInSentence,
  Dependencies,
  type Dependency,
  leadingVersion,
  ownLines,
  type PrTexts,
  plainName,
  tableRows,
} from "./changes.ts";
import { evidenceOfChange, evidenceOfTarget, evidenceOfWord, UNKNOWN } from "./versions.ts";

interface Entry {
  name: string;
  /** A security update has none, and neither has a requirement without a lock file. */
  type: string | undefined;
  version: string | undefined;
}

/** Dependabot lists each dependency at the end of its commit message. A commit with no list gets one empty entry, which holds the PR. */
const entriesOf = (lines: string[]): Entry[] => {
  const start = lines.lastIndexOf("updated-dependencies:");
  const entries = start < 0 ? [] : lines.slice(start).join("\n").split("\n- dependency-name:").slice(1);
  return (entries.length > 0 ? entries : [""]).map((entry) => ({
    name: plainName(entry),
    type: entry.match(/^update-type: version-update:semver-(\w+)/m)?.[1],
    version: entry.match(/^dependency-version: ["']?([^"'\n]+)/m)?.[1],
  }));
};

const SENTENCE = /^(?:\[Security\] )?(?:Bumps|Updates|Updated) /i;

/** A group has a sentence for each dependency and, when it is large, a table too. */
const changesIn = (lines: string[]): Change[] => [
  ...lines.filter((line) => SENTENCE.test(line)).flatMap(changeInSentence),
  ...tableRows(lines).flatMap(changeInRow),
];

export const readDependabot = ({ title, description, messages }: PrTexts): Dependency[] => {
  const dependencies = new Dependencies();
  const described = ownLines(description);
  const commits = messages.map(ownLines);
  const entries = commits.flatMap(entriesOf).map((entry) => ({ ...entry, dependency: dependencies.list(entry.name) }));
  const changes = [
    ...[title, ...commits.map(([subject = ""]) => subject)].flatMap(changeInSentence),
    ...[described, ...commits].flatMap(changesIn),
  ];
  for (const change of changes) dependencies.addChange(change);
  for (const { dependency, type, version } of entries) {
    if (type) dependency.evidence.push(evidenceOfWord(type));
    // One package may be updated twice, and a step that can be read does not vouch for one that cannot.
    else if (dependency.changes.some(({ from, to }) => evidenceOfChange(from, to).kind !== "exact"))
      dependency.evidence.push(UNKNOWN);
    if (version) dependency.evidence.push(evidenceOfTarget(version, dependency.changes));
  }
  // As in "Bump qs to 7.0.0", which names no old version.
  for (const sentence of [title, ...described.filter((line) => SENTENCE.test(line))]) {
    const [, name, target] = (!sentence.includes(" from ") && sentence.match(/(?:^| )(\S+) to (.+)/)) || [];
    const dependency = dependencies.all.find((each) => each.name === plainName(name ?? ""));
    dependency?.evidence.push(evidenceOfTarget(leadingVersion(target ?? ""), dependency.changes));
  }
  return dependencies.all;
};
