import { GHOST } from "../actor.ts";
import type { Snapshot } from "../pr/snapshot.ts";
import { shortSha } from "../pr/view.ts";
import { prRef } from "../target.ts";
import { type Details, isMadeBy, type PrCommit } from "./details.ts";
import { type Hold, type Landing, skipped, stuck } from "./landing.ts";
import { UPDATE_TYPES } from "./options.ts";

export const DEPENDENCY_BOTS = ["dependabot[bot]", "renovate[bot]"];

/** One entry for each dependency: its type of update, or undefined where that cannot be told. */
type Types = (string | undefined)[];

const partsOf = (version: string): number[] | undefined =>
  version
    .match(/^[\^~=v ]{0,3}(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?$/)
    ?.slice(1)
    .map((part) => Number(part ?? 0));

/** A pre-release, a digest or a step back is of no known type. */
const typeBetween = (from = "", to = ""): string | undefined => {
  const [before, after] = [partsOf(from), partsOf(to)];
  const at = before?.findIndex((part, place) => part !== after?.[place]) ?? -1;
  return (after?.[at] ?? -1) > (before?.[at] ?? Infinity) ? ["major", "minor", "patch"][at] : undefined;
};

/** As in "Bumps [qs](URL) from 1.0.0 to 1.0.1." or, in a group, "Updates `qs` from 1.0.0 to 1.0.1". */
const BUMP = /^(?:Bumps|Updates) [[`]?([^\s\]`]+)(?:`|\]\S*)? from (\S+) to (\S+?)\.?$/gm;

/** Dependabot lists each dependency at the end of its commit message. A security update has versions and no type. */
const dependabotTypes = ({ message }: PrCommit): Types => {
  const start = message.lastIndexOf("\nupdated-dependencies:");
  const entries = start < 0 ? [] : message.slice(start).split("\n- dependency-name:").slice(1);
  const bumps = [...message.matchAll(BUMP)];
  const typesOf = (entry: string): Types => {
    const stated = entry.match(/^ +update-type: version-update:semver-(\w+)/m)?.[1];
    const name = entry.match(/[^\s"']+/)?.[0];
    const told = bumps.filter(([, bumped]) => bumped === name).map(([, , from, to]) => typeBetween(from, to));
    return stated || told.length === 0 ? [stated] : told;
  };
  return entries.length > 0 ? entries.flatMap(typesOf) : [undefined];
};

/** Renovate opens its description with a table. Release notes follow, which are other people's text. */
const renovateTypes = (body: string): Types => {
  const lines = body.split("\n").map((line) => line.trim());
  const table = lines.slice(
    Math.max(
      0,
      lines.findIndex((line) => line.startsWith("|")),
    ),
  );
  const end = table.findIndex((line) => !line.startsWith("|"));
  const [header = [], , ...rows] = table
    .slice(0, end < 0 ? undefined : end)
    .map((line) => line.split(/(?<!\\)\|/).map((cell) => cell.trim()));
  return rows.map((cells) => {
    const [, from, to] = cells[header.indexOf("Change")]?.match(/`([^`]{1,40})` (?:->|→) `([^`]{1,40})`/) ?? [];
    return cells[header.indexOf("Update")] || typeBetween(from, to);
  });
};

/** Whether this is a dependency update of a wanted type, and nothing else. */
export const dependencyHold = ({ options }: Landing, pr: Snapshot, details: Details): Hold | undefined => {
  if (options.update_type.length === 0) return undefined;
  const byHand = `jouet pr land ${prRef(pr)}`;
  const { commits } = details;
  const foreign = commits.find((commit) => !isMadeBy(pr.author ?? GHOST, commit));
  if (foreign || !details.hasAllCommits) {
    const which = foreign ? `Commit ${shortSha(foreign.oid)} is not` : "It has too many commits to tell that each is";
    return stuck("foreign_commit", `${which} ${pr.author}'s own, signed by GitHub`, byHand);
  }
  const types = pr.author === "dependabot[bot]" ? commits.flatMap(dependabotTypes) : renovateTypes(details.body);
  const unwanted = types.find((type) => UPDATE_TYPES.includes(type ?? "") && !options.update_type.includes(type ?? ""));
  if (unwanted) return skipped(`it is a ${unwanted} update, not ${options.update_type.join(" or ")}`);
  if (types.length > 0 && types.every((type) => options.update_type.includes(type ?? ""))) return undefined;
  return stuck("update_type_unknown", "It does not say whether each update is a patch, a minor or a major one", byHand);
};
