import {
  changeInRow,
  changeInSentence,
  Dependencies,
  type Dependency,
  leadingVersion,
  ownLines,
  type PrTexts,
  plainName,
  type Row,
  tableRows,
} from "./changes.ts";
import { type Evidence, evidenceOfChange, evidenceOfTarget, evidenceOfWord, UNKNOWN } from "./versions.ts";

/** Renovate's table comes after the repository's own header, if any, and before a rule. Other people's text follows. */
const updateRows = (description: string): Row[] => {
  const upTo = (lines: string[], end: RegExp): string[] => {
    const index = lines.findIndex((line) => end.test(line));
    return index < 0 ? lines : lines.slice(0, index);
  };
  const lines = upTo(ownLines(description), /^#+ Release Notes/i);
  const start = lines.findIndex((line) => line.startsWith("This PR contains the following updates"));
  return tableRows(upTo(lines.slice(Math.max(0, start)), /^-{3,}$/));
};

/** A row must speak for itself, since one package may have several: a digest's beside a patch's. */
const evidenceOfRow = (row: Row): Evidence => {
  const word = row.get("update");
  if (word) return evidenceOfWord(word);
  const isReplacement = / (?:->|→) /.test(row.get("package") ?? "");
  const [change] = changeInRow(row);
  const evidence = change && !isReplacement ? evidenceOfChange(change.from, change.to) : UNKNOWN;
  return evidence.kind === "exact" ? evidence : UNKNOWN;
};

/** What a title or a commit's subject adds: "update dependency cog to v3", or a group's "(major)". */
const addSubject = (dependencies: Dependencies, subject: string): void => {
  const words = subject.split(" ").map(plainName);
  const named = dependencies.all.filter(({ name }) => words.includes(name));
  // A monorepo or a group goes by a name of its own.
  const meant = named.length > 0 ? named : dependencies.all;
  const changes = meant.flatMap((dependency) => dependency.changes);
  const target = subject.match(/^.* to (.+)/)?.[1];
  const type = subject.match(/ \((major|minor|patch)\)/)?.[1];
  const evidence = [
    ...(target ? [evidenceOfTarget(leadingVersion(target), changes)] : []),
    ...(/ digest to /.test(subject) ? [UNKNOWN] : []),
    ...changeInSentence(subject).map(({ from, to }) => evidenceOfChange(from, to)),
    ...(type ? [evidenceOfWord(type)] : []),
  ];
  for (const dependency of meant) dependency.evidence.push(...evidence);
};

export const readRenovate = ({ title, description, messages }: PrTexts): Dependency[] => {
  const dependencies = new Dependencies();
  const rows = updateRows(description);
  for (const row of rows) dependencies.list(plainName(row.get("package") ?? "")).evidence.push(evidenceOfRow(row));
  const commits = messages.map(ownLines);
  // With `commitBodyTable`, the commit has a table too.
  for (const change of [...rows, ...commits.flatMap(tableRows)].flatMap(changeInRow)) dependencies.addChange(change);
  for (const subject of [title, ...commits.map(([first = ""]) => first)]) addSubject(dependencies, subject);
  return dependencies.all;
};
