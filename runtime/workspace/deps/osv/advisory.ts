import * as z from "zod/mini";
import { shorten } from "../../../base/text/words.ts";
import { canonicalName, type Ecosystem } from "../packages/ecosystem.ts";
import { compareVersions, highestVersion } from "../packages/versions.ts";
import { someText } from "../registries/registry.ts";
import { baseScore, SEVERITIES, type Severity, severityOfScore } from "./cvss.ts";

export const OSV_NAMES: Record<Ecosystem, string> = { npm: "npm", cargo: "crates.io", pypi: "PyPI", go: "Go" };

export interface PackageVersion {
  ecosystem: Ecosystem;
  name: string;
  version: string;
}

/** @luau */
export interface Advisory {
  id: string;
  aliases: string[];
  summary: string;
  severity: Severity | undefined;
  fixed: string | undefined;
  url: string;
  informational: string | undefined;
}

const list = <T extends z.ZodMiniType>(item: T) =>
  z.pipe(
    z.nullish(z.array(item)),
    z.transform((items) => items ?? []),
  );

const Affected = z.object({
  package: z.optional(z.object({ ecosystem: z.string(), name: z.string() })),
  ranges: list(z.object({ type: z.string(), events: list(z.object({ fixed: someText })) })),
  database_specific: z.nullish(z.object({ informational: someText })),
});

export const OsvRecord = z.object({
  id: z.string(),
  aliases: list(z.string()),
  summary: someText,
  details: someText,
  withdrawn: someText,
  severity: list(z.object({ type: z.string(), score: z.string() })),
  affected: list(Affected),
  database_specific: z.nullish(z.object({ severity: someText })),
});
export type OsvRecord = z.infer<typeof OsvRecord>;

const ratingOf = ({ database_specific }: OsvRecord): Severity | undefined =>
  SEVERITIES.find((each) => each === database_specific?.severity?.toLowerCase().replace("moderate", "medium"));

const scoredOf = ({ severity }: OsvRecord): Severity | undefined => {
  const vector = severity.find(({ type }) => type === "CVSS_V3")?.score;
  return vector ? severityOfScore(baseScore(vector)) : undefined;
};

const entriesFor = ({ affected }: OsvRecord, { ecosystem, name }: PackageVersion): OsvRecord["affected"] =>
  affected.filter(
    ({ package: it }) =>
      it?.ecosystem === OSV_NAMES[ecosystem] && canonicalName(ecosystem, it.name) === canonicalName(ecosystem, name),
  );

/** The first fix after this version. A git range's fix is a commit. */
const fixOf = (record: OsvRecord, subject: PackageVersion): string | undefined =>
  entriesFor(record, subject)
    .flatMap(({ ranges }) => ranges.filter(({ type }) => type !== "GIT"))
    .flatMap(({ events }) => events.flatMap(({ fixed }) => fixed ?? []))
    .filter((fixed) => compareVersions(fixed, subject.version) > 0)
    .sort(compareVersions)[0];

const kindOf = (record: OsvRecord, subject: PackageVersion): string | undefined =>
  record.id.startsWith("MAL-") ? "malicious" : entriesFor(record, subject)[0]?.database_specific?.informational;

const namesOf = ({ id, aliases }: OsvRecord): string[] => [id, ...aliases];

/** Groups the records that share an ID or an alias, since they describe one vulnerability. */
const groupByAlias = (records: OsvRecord[]): OsvRecord[][] => {
  const groupOf = new Map<string, OsvRecord[]>();
  for (const record of records) {
    const group = [...new Set(namesOf(record).flatMap((name) => groupOf.get(name) ?? [])), record];
    for (const name of group.flatMap(namesOf)) groupOf.set(name, group);
  }
  return [...new Set(groupOf.values())];
};

const advisoryOf = (group: OsvRecord[], subject: PackageVersion): Advisory => {
  const first = <T>(of: (record: OsvRecord) => T | undefined): T | undefined => group.map(of).find(Boolean);
  const worst = (of: (record: OsvRecord) => Severity | undefined): Severity | undefined =>
    SEVERITIES.findLast((level) => group.some((record) => of(record) === level));
  const { id } = group.find((record) => record.id.startsWith("GHSA-")) ?? (group[0] as OsvRecord);
  const fixed = highestVersion(group.flatMap((record) => fixOf(record, subject) ?? []));
  return {
    id,
    aliases: [...new Set(group.flatMap(namesOf))].filter((name) => name !== id).sort(),
    summary: shorten(
      first(({ summary }) => summary) ?? first(({ details }) => details?.trim().split("\n")[0]) ?? "",
      200,
    ),
    severity: worst(ratingOf) ?? worst(scoredOf),
    fixed: subject.ecosystem === "go" ? fixed?.replace(/^v?/, "v") : fixed,
    url: `https://osv.dev/vulnerability/${encodeURIComponent(id)}`,
    informational: first((record) => kindOf(record, subject)),
  };
};

const rankOf = ({ severity, informational }: Advisory): number =>
  informational === "malicious" ? SEVERITIES.length : SEVERITIES.indexOf(severity as Severity);

/** One advisory for each fault, the worst first. */
export const advisoriesOf = (records: OsvRecord[], subject: PackageVersion): Advisory[] =>
  groupByAlias(records.filter(({ withdrawn }) => !withdrawn))
    .map((group) => advisoryOf(group, subject))
    .sort((a, b) => rankOf(b) - rankOf(a) || a.id.localeCompare(b.id));
